; The test before an irregular access. The runtime has strong definitions of the weak symbols.

@__parcc_window = weak hidden global [2 x i64] zeroinitializer, align 16

define weak hidden void @__parcc_access_in_window(i64 %address, i32 %flags)
    cold noinline nounwind willreturn memory(inaccessiblemem: readwrite) {
  ret void
}

define linkonce_odr hidden void @__parcc_on_irregular(ptr %at, i64 %flags) alwaysinline nounwind {
  %address = ptrtoint ptr %at to i64
  %start = load volatile i64, ptr @__parcc_window
  %size = load volatile i64, ptr getelementptr (i64, ptr @__parcc_window, i64 1)
  %offset = sub i64 %address, %start
  %is_watched = icmp ult i64 %offset, %size
  br i1 %is_watched, label %yes, label %no
yes:
  %narrow = trunc i64 %flags to i32
  notail call void @__parcc_access_in_window(i64 %address, i32 %narrow) nomerge
  br label %no
no:
  ret void
}
