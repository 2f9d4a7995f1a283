//! What traced code calls. Outside the traced regions, each hook costs one test.

use itertools::Itertools;

/// `__parcc_on_NAME` passes arguments of these types to the tracer's `__parcc_NAME`.
const HOOKS: [(&str, &str); 10] = [
    ("iterate", "ptr i64"),
    ("leave", "ptr i64"),
    ("read", "ptr i64 i64 i64"),
    ("write", "ptr i64 i64 i64"),
    ("file", "ptr i64 i64 i64"),
    ("descriptor", "i64 i64 i64 i64"),
    ("stream", "ptr i64 i64 i64"),
    ("allocation", "ptr i64"),
    ("call", "i64 i64"),
    ("return", "i64"),
];

/// The definitions, as textual IR.
pub fn text() -> String {
    let define = |(name, types): (&str, &str)| {
        let list =
            types.split(' ').enumerate().map(|(index, ty)| format!("{ty} %a{index}")).join(", ");
        format!(
            "declare void @__parcc_{name}({list}) nounwind
            define linkonce_odr hidden void @__parcc_on_{name}({list}) alwaysinline nounwind {{
              %flag = load i8, ptr @__parcc_is_tracing
              %on = icmp ne i8 %flag, 0
              br i1 %on, label %yes, label %no
            yes:
              call void @__parcc_{name}({list})
              br label %no
            no:
              ret void
            }}\n"
        )
    };
    "@__parcc_is_tracing = external global i8
    @__parcc_chain = external global i64
    define linkonce_odr hidden i64 @__parcc_callers() alwaysinline nounwind {
      %chain = load i64, ptr @__parcc_chain
      ret i64 %chain
    }\n"
    .to_owned()
        + &HOOKS.map(define).concat()
}
