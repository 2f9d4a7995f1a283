; What traced code calls. Outside the traced loops, each costs one test.

@__parcc_is_tracing = external global i8

declare void @__parcc_enter(ptr, i64) nounwind
declare void @__parcc_iterate(ptr, i64) nounwind
declare void @__parcc_leave(ptr, i64) nounwind
declare void @__parcc_read(ptr, i64, i64) nounwind
declare void @__parcc_write(ptr, i64, i64) nounwind
declare void @__parcc_forget(ptr, i64) nounwind

define linkonce_odr hidden void @__parcc_on_enter(ptr %frame, i64 %loop) alwaysinline nounwind {
  call void @__parcc_enter(ptr %frame, i64 %loop)
  ret void
}

define linkonce_odr hidden void @__parcc_on_iterate(ptr %frame, i64 %loop) alwaysinline nounwind {
  %on = call i1 @__parcc_is_on()
  br i1 %on, label %yes, label %no
yes:
  call void @__parcc_iterate(ptr %frame, i64 %loop)
  br label %no
no:
  ret void
}

define linkonce_odr hidden void @__parcc_on_leave(ptr %frame, i64 %loop) alwaysinline nounwind {
  %on = call i1 @__parcc_is_on()
  br i1 %on, label %yes, label %no
yes:
  call void @__parcc_leave(ptr %frame, i64 %loop)
  br label %no
no:
  ret void
}

define linkonce_odr hidden void @__parcc_on_read(ptr %at, i64 %bytes, i64 %site) alwaysinline nounwind {
  %on = call i1 @__parcc_is_on()
  br i1 %on, label %yes, label %no
yes:
  call void @__parcc_read(ptr %at, i64 %bytes, i64 %site)
  br label %no
no:
  ret void
}

define linkonce_odr hidden void @__parcc_on_write(ptr %at, i64 %bytes, i64 %site) alwaysinline nounwind {
  %on = call i1 @__parcc_is_on()
  br i1 %on, label %yes, label %no
yes:
  call void @__parcc_write(ptr %at, i64 %bytes, i64 %site)
  br label %no
no:
  ret void
}

define linkonce_odr hidden void @__parcc_on_allocation(ptr %at, i64 %count, i64 %size) alwaysinline nounwind {
  %on = call i1 @__parcc_is_on()
  br i1 %on, label %yes, label %no
yes:
  %bytes = mul i64 %count, %size
  call void @__parcc_forget(ptr %at, i64 %bytes)
  br label %no
no:
  ret void
}

define linkonce_odr hidden i1 @__parcc_is_on() alwaysinline nounwind {
  %flag = load i8, ptr @__parcc_is_tracing
  %on = icmp ne i8 %flag, 0
  ret i1 %on
}
