//! Random loops without undefined behaviour. Most are nearly parallel, as that is where proofs go wrong.
//!
//! A template's `$name` is replaced by one of that rule's templates. Earlier ones are more likely.

use fastrand::Rng;

const PRELUDE: &str = include_str!("prelude.c");

/// `i` stays within 0 to 40, `j` within 0 to 12, and every pointer has 600 elements on each side.
const RULES: &[(&str, &[&str])] = &[
    (
        "loop",
        &[
            "for (int i = 0; i < n; i++) {\n$body}",
            "for (i = $small; i < n; i++) {\n$body}\nout[9] = i;",
            "for (int i = n - 1; i >= $small; i -= $step) {\n$body}",
            "for (int i = $small; i <= n; i += $step) {\n$body}",
            "for (size_t index = 0; index != (size_t)n; index++) {\nint i = (int)index;\n$body}",
            "for (unsigned char i = 0; i < n; i++) {\n$body}",
            "for (short i = 1; i < n - 1; i++) {\n$body}",
            "if (s > 0) for (int i = 0; i < n; i += s) {\n$body}",
            "i = $small;\nwhile (i < n) {\n$steady i += $step;\n}\nout[9] = i;",
            "for (i = 0, p = b; i < n; i++, p += $step) {\n$body}\nout[9] = p - b;",
            "i = n;\nwhile (i--) {\n$body}\nout[9] = i;",
            "for (int flat = 0; flat < n; flat++) {\nif (m < 1) continue;\nint i = flat / m, j = flat % m;\n$inner}",
        ],
    ),
    (
        "body",
        &[
            "$steady",
            "$steady",
            "$steady",
            "if ($test) continue;\n$steady",
            "$statement if ($test) continue;\n$statement",
        ],
    ),
    (
        "steady",
        &[
            "$statement",
            "$statement$statement",
            "$scratch",
            "$statement$statement$statement",
            "$scratch$statement",
            "$statement$scratch",
        ],
    ),
    (
        "statement",
        &[
            "$cell $assign $value;\n",
            "$cell $assign $value;\n",
            "$scalar",
            "$scalar",
            "$real $adds $amount;\n",
            "if ($test) {\n$statement}\n",
            "if ($test) {\n$statement} else {\n$statement}\n",
            "for (int j = $small; j < $width; j++) {\n$inner}\n",
            "for (j = $width - 1; j >= 0; j--) {\n$inner$inner}\n",
            "$sum $adds $value;\n",
            "($sum)++;\n",
            "put(&$cell, $value);\n",
            "add(&$sum, $value);\n",
            "fill(a + i * $width, $width, $value);\n",
            "memcpy(&first[i * 4], &b[$index], $step * 8);\n",
            "for (int k = starts[i]; k < starts[i + 1]; k++) first[k] $assign $value;\n",
            "printf(\"$name %u\\n\", $value);\n",
            "if (s > 2) printf(\"$name %d\\n\", i);\n",
            "if (at[i] > 70) exit(3);\n",
        ],
    ),
    (
        "scalar",
        &[
            "t = $value;\n$cell = t;\n",
            "sum $adds $value;\n",
            "mass $adds $amount;\n",
            "k += $step;\na[k] = $value;\n",
            "t = $value;\nif (t > best) best = t;\n",
            "t = $value % 5;\nif (t > best) { best = t; where = i; }\n",
            "if ($test) where = i;\n",
            "sum ^= $value;\n",
            "t = mix(t) + $value;\n",
            "*p++ = $value;\n",
            "total += $value;\n",
            "zero += $value;\n$cell = zero;\nzero = 0;\n",
            "if (x[i] < peak) peak = x[i];\n",
            "narrow += $value;\n",
            "flag = flag && $test;\n",
            "single += $amount;\n",
            "if ($test) t = $value;\n$cell = t;\n",
        ],
    ),
    (
        "inner",
        &[
            "$grid $assign $value + j;\n",
            "$grid $assign $grid;\n",
            "x[i * m + j] $adds y[j] * 0.25;\n",
            "sum += $grid;\n",
            "if (j != $small) $grid = $value;\n",
            "k++;\nfirst[k] = j;\n",
            "mass += y[j] * x[i];\n",
        ],
    ),
    (
        "grid",
        &[
            "a[i * m + j]",
            "table[i][j]",
            "rows[i][j]",
            "b[i * 12 + j]",
            "a[j * n + i]",
            "first[i * $width + j + $small]",
            "a[i + j]",
            "table[i + 1][j]",
            "rows[at[i]][j]",
            "a[i * s * 10 + j]",
            "b[j]",
        ],
    ),
    (
        "scratch",
        &[
            "{\n#define T $buffer\n$write$write$read#undef T\n}\n",
            "{\n#define T $buffer\n$write$read$write$read#undef T\n}\n",
            "$direct",
        ],
    ),
    (
        "direct",
        &[
            "for (j = $small; j < $width; j++) st->work[j] = $value;\nfor (j = $small; j < $width; j++) first[i] += st->work[j];\n",
            "$cell = $name_helper($value, $width);\n",
        ],
    ),
    ("buffer", &["local", "heap", "kept", "dead", "moved"]),
    (
        "write",
        &[
            "for (j = 0; j < m; j++) T[j] = $value + j;\n",
            "for (j = $small; j < $width; j++) T[j + $small] = $value;\n",
            "fill(T, $width, $value);\n",
            "T[$small] = $value;\n",
            "memset(T, i, $width * 4);\n",
            "T[0] = i;\nfor (j = 1; j < $width; j++) T[j] = T[j / $step] + T[j - 1];\n",
            "for (j = 0; j < $width; j++) if ($test) T[j] = 1; else T[j] = 2;\n",
            "for (j = 0; j < $width; j++) if ($test) T[j] = i;\n",
            "for (j = $width; j >= 0; j -= $step) T[j] = i;\n",
            "for (j = 0; j < $width; j++) T[2 * j] = i, T[2 * j + $small] = j;\n",
            "T[m] = i;\n",
            "first[i] += rand_r(T);\n",
            "snprintf((char *)T, 4 * m, \"%d\", i);\n",
        ],
    ),
    (
        "read",
        &[
            "for (j = 0; j < m; j++) first[i] += T[j];\n",
            "$cell = fold(T + $small, $width);\n",
            "for (j = $small; j < $width; j++) $cell ^= T[j + $small];\n",
            "$cell = T[$small];\n",
            "for (j = 0; j < m; j++) table[i][j] = T[m - 1 - j];\n",
            "memcpy(table[i], T, $width * 4);\n",
            "$cell = T[b[i] % 4];\n",
        ],
    ),
    (
        "cell",
        &[
            "first[i]",
            "a[i]",
            "a[$index]",
            "b[$index]",
            "first[600 + $index]",
            "table[i][$small]",
            "rows[i][$small]",
        ],
    ),
    (
        "sum",
        &[
            "first[b[i] % 16]",
            "st->count",
            "*out",
            "a[at[i]]",
            "kept[(unsigned char)b[i] / 4]",
            "b[i / 2]",
            "local[i & 7]",
            "rows[at[i]][1]",
        ],
    ),
    ("real", &["x[i]", "x[$index]", "st->mass", "y[at[i]]", "y[$small]", "x[i % 3]"]),
    (
        "index",
        &[
            "i",
            "i",
            "i + $small",
            "2 * i",
            "2 * i + 1",
            "i * s",
            "at[i]",
            "n - i",
            "i + n",
            "i - 1",
            "i + m",
            "i / 2",
            "i % 7",
            "(unsigned char)(i * 8)",
            "(signed char)(i * s * 5)",
            "i ^ 1",
            "s",
            "(i < m ? i : m)",
            "starts[i] + $small",
        ],
    ),
    (
        "value",
        &[
            "(unsigned)i",
            "b[i]",
            "mix(i)",
            "a[$index]",
            "mix(b[$index])",
            "second[i]",
            "(a[i] + 1)",
            "(unsigned)m",
            "st->count",
            "first[600 + $index]",
            "total",
        ],
    ),
    ("amount", &["y[i]", "y[i] * 0.5", "y[$index] / 3", "0.1", "x[$index] * 0.25", "i"]),
    (
        "test",
        &[
            "b[i] % 3 == 0",
            "i % 2 == 0",
            "i < m",
            "s > 0",
            "i != 3",
            "y[i] > 0",
            "m == 6",
            "(i > 2 && at[i] < 30)",
        ],
    ),
    ("assign", &["=", "+=", "^="]),
    ("adds", &["+=", "-="]),
    ("width", &["m", "m", "4", "m / 2", "(i % 5)", "(m + 1)"]),
    ("small", &["0", "0", "1", "2"]),
    ("step", &["1", "2", "3"]),
];

const PROGRAM: &str = "
static unsigned $name_buffer[32];
static unsigned $name_helper(unsigned v, int count) {
    for (int k = $small; k < count; k++) $name_buffer[k] = v + k;
    return fold($name_buffer + $small, count - $step);
}
static void $name(PARAMETERS) {
int i = 0, j = 0, k = 0, where = -1, flag = 1;
unsigned t = 1, sum = 2, best = 0, zero = 0, local[32] = {1, 2, 3}, dead[32] = {4}, *p = b, *moved = heap + 2;
unsigned char narrow = 9;
double mass = 0.3, peak = 20;
float single = 1;
$loop
out[1] = t, out[2] = sum, out[3] = best, out[4] = where, out[5] = k, out[6] = fold(local, 32), out[7] = narrow + flag + zero, out[8] = p - b;
memcpy(out + 10, &mass, 8), memcpy(out + 12, &peak, 8), memcpy(out + 14, &single, 4);
}
";

pub fn file(seed: u64, count: usize) -> String {
    let (mut random, mut text, mut calls) =
        (Rng::with_seed(seed), PRELUDE.to_owned(), String::new());
    for name in (0..count).map(|index| format!("program{index}")) {
        text += &expand(PROGRAM, &name, &mut random, 0);
        calls += &format!("    run(\"{name}\", {name});\n");
    }
    text + "\nint main(void) {\n" + &calls + "}\n"
}

fn expand(template: &str, name: &str, random: &mut Rng, depth: u32) -> String {
    let mut parts = template.split('$');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (word, rest) =
            part.split_at(part.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(part.len()));
        let Some((_, choices)) = RULES.iter().find(|rule| rule.0 == word) else {
            return text + name + rest;
        };
        let most =
            if depth > 7 { 1 } else { random.usize(1..=2 * choices.len()).min(choices.len()) };
        text + &expand(choices[random.usize(..most)], name, random, depth + 1) + rest
    })
}
