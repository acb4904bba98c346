//! The functions that lemmac spells out for AMDGPU, against the host's in a wider type, on edge and random operands.

use crate::folder::Folder;

const SAMPLES: usize = 1024;

type Unary = fn(f64) -> f64;
type Binary<Number> = fn(Number, Number) -> Number;

/// Runs `body`, which makes `%result` from `%x`, `%y` and `%z`. A sample has 64 bits for each.
fn run(types: [&str; 2], body: &str, samples: &[[u64; 3]]) -> Vec<u64> {
    let [operand, result] = types;
    let load = |(at, name): (usize, &str)| {
        format!(
            "%at.{name} = getelementptr [3 x i64], ptr addrspace(1) %words, i32 %id, i32 {at}
             %{name} = load {operand}, ptr addrspace(1) %at.{name}, align 8\n"
        )
    };
    let folder = Folder::with(&format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %words) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           {}{body}
           store i64 0, ptr addrspace(1) %at.x
           store {result} %result, ptr addrspace(1) %at.x, align 8
           ret void
         }}",
        ["x", "y", "z"].into_iter().enumerate().map(load).collect::<String>()
    ));
    folder.compile("-O2");
    let words: Vec<u32> = samples.as_flattened().iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
    let words = folder.launch("a.o", [1, samples.len() as u32], &words);
    words.chunks(6).map(|sample| u64::from(sample[1]) << 32 | u64::from(sample[0])).collect()
}

fn random_numbers() -> impl FnMut() -> u64 {
    let mut random = lemmac_rules::Random::default();
    move || random.word()
}

/// All pairs of edges, and then numbers of every size and of moderate size.
fn pairs() -> Vec<[f64; 2]> {
    let edges = [0.0, 1.0, 0.5, 2.0, 3.0, 1e-40, 88.7, 103.5, 38.4, 3e38, f64::INFINITY, f64::NAN];
    let edges: Vec<f64> = edges.into_iter().flat_map(|edge| [edge, -edge]).collect();
    let mut all: Vec<[f64; 2]> = edges.iter().flat_map(|&left| edges.iter().map(move |&right| [left, right])).collect();
    let mut random = random_numbers();
    let mut number = || match random() % 4 {
        0 => f64::from_bits(random()),
        1 => f32::from_bits(random() as u32).into(),
        _ => random() as i64 as f64 / 2f64.powi(57 + random() as i32 % 4),
    };
    all.resize_with(SAMPLES, || [number(), number()]);
    all
}

/// `error` is in units of the last place of the exact result.
fn check_floats(body: &str, exact: impl Fn(f64, f64) -> f64, error: impl Fn(f64, f64) -> f64) {
    let pairs: Vec<[f32; 2]> = pairs().into_iter().map(|pair| pair.map(|number| number as f32)).collect();
    let samples: Vec<_> = pairs.iter().map(|pair| [pair[0].to_bits().into(), pair[1].to_bits().into(), 0]).collect();
    for ([left, right], bits) in pairs.into_iter().zip(run(["float"; 2], body, &samples)) {
        let (got, wanted) = (f32::from_bits(bits as u32), exact(left.into(), right.into()));
        let unit = 2f64.powf(wanted.abs().log2().floor().clamp(-126.0, 127.0) - 23.0);
        let agrees = got.to_bits() == (wanted as f32).to_bits()
            || got.is_nan() && wanted.is_nan()
            || wanted != 0.0 && (f64::from(got) - wanted).abs() < error(left.into(), wanted) * unit;
        assert!(agrees, "{body}: {left:e} and {right:e} give {got:e}, not {wanted:e}");
    }
}

fn call(name: &str, operands: &str) -> String {
    format!("%result = call float @llvm.{name}.f32({operands})")
}

#[test]
fn exponentials_and_logarithms_are_within_two_units() {
    let functions: [(_, Unary); 6] = [
        ("exp", f64::exp),
        ("exp2", f64::exp2),
        ("exp10", |exponent| 10f64.powf(exponent)),
        ("log", f64::ln),
        ("log2", f64::log2),
        ("log10", f64::log10),
    ];
    for (name, exact) in functions {
        check_floats(&call(name, "float %x"), |operand, _| exact(operand), |_, _| 2.0);
    }
}

#[test]
fn a_power_loses_digits_only_with_its_logarithm() {
    let error = |_, wanted: f64| 2.0 + 2.0 * wanted.abs().log2().abs();
    check_floats(&call("pow", "float %x, float %y"), f64::powf, error);
    let body = "%safe = call i32 @llvm.fptosi.sat.i32.f32(float %y)
        %exponent = srem i32 %safe, 8\n%base = call float @llvm.rint.f32(float %x)\n%clamped = frem float %base, 8.0
        %result = call float @llvm.powi.f32.i32(float %clamped, i32 %exponent)";
    check_floats(body, |base, exponent| (base.round_ties_even() % 8.0).powi(exponent as i32 % 8), |_, _| 1.0);
}

#[test]
fn sines_have_a_small_absolute_error() {
    for (name, exact) in [("sin", f64::sin as Unary), ("cos", f64::cos)] {
        let body = format!("%angle = frem float %x, 8.0\n{}", call(name, "float %angle"));
        check_floats(&body, |angle, _| exact(angle % 8.0), |_, wanted| 16.0 / wanted.abs());
    }
}

#[test]
fn remainders_and_parts_are_exact() {
    let whole = "{ TYPE, TYPE } @llvm.modf.SUFFIX(TYPE %x)\n%result = extractvalue { TYPE, TYPE } %both";
    let cases: [(String, Binary<f64>); 5] = [
        ("%result = frem TYPE %x, %y".into(), |left, right| left % right),
        (format!("%both = call {whole}, 1"), |number, _| number.trunc()),
        (format!("%both = call {whole}, 0"), |number, _| if number.is_infinite() { 0.0 } else { number.fract() }.copysign(number)),
        (
            "%both = call { TYPE, i32 } @llvm.frexp.SUFFIX.i32(TYPE %x)
             %fraction = extractvalue { TYPE, i32 } %both, 0\n%exponent = extractvalue { TYPE, i32 } %both, 1
             %result = call TYPE @llvm.ldexp.SUFFIX.i32(TYPE %fraction, i32 %exponent)"
                .into(),
            |number, _| number,
        ),
        (
            "%small = frem TYPE %x, 1024.0\n%whole = call i64 @llvm.llround.i64.SUFFIX(TYPE %small)\n%result = sitofp i64 %whole to TYPE".into(),
            |number, _| (number % 1024.0).round() as i64 as f64,
        ),
    ];
    let (pairs, spelled) = (pairs(), |body: &str, ty, suffix| body.replace("TYPE", ty).replace("SUFFIX", suffix));
    let samples: Vec<_> = pairs.iter().map(|pair| [pair[0].to_bits(), pair[1].to_bits(), 0]).collect();
    for (body, exact) in cases {
        check_floats(&spelled(&body, "float", "f32"), exact, |_, _| 0.0);
        for (&[left, right], bits) in pairs.iter().zip(run(["double"; 2], &spelled(&body, "double", "f64"), &samples)) {
            let (got, wanted) = (f64::from_bits(bits), exact(left, right));
            assert!(
                bits == wanted.to_bits() || got.is_nan() && wanted.is_nan(),
                "{body}: {left:e}, {right:e}: {got:e}"
            );
        }
    }
}

/// The `bfloat` nearest to an integer, with ties to even.
fn nearest_bfloat(number: i128) -> u64 {
    let unit = 1u128 << (128 - number.unsigned_abs().leading_zeros()).saturating_sub(8);
    let (units, rest) = (number.unsigned_abs() / unit, number.unsigned_abs() % unit);
    let rounded = (units + u128::from(2 * rest + units % 2 > unit)) * unit;
    ((rounded as f32).copysign(number as f32).to_bits() >> 16).into()
}

#[test]
fn a_bfloat_is_rounded_once() {
    let mut random = random_numbers();
    // A tie, and then perhaps one more bit far below it.
    let mut near_tie =
        |bits: u64| (((random() as i16 >> 6 | 1) as i64) << (random() % (bits - 9))) + random() as i64 % 2;
    for (ty, operation, bits) in [("i64", "sitofp", 63), ("i32", "sitofp", 31), ("double", "fptrunc", 52)] {
        let numbers: Vec<i64> = (0..SAMPLES).map(|_| near_tie(bits)).collect();
        let encode = |&number: &i64| [if ty == "double" { (number as f64).to_bits() } else { number as u64 }; 3];
        let body = format!("%result = {operation} {ty} %x to bfloat");
        let got = run([ty, "bfloat"], &body, &Vec::from_iter(numbers.iter().map(encode)));
        assert_eq!(got, Vec::from_iter(numbers.iter().map(|&number| nearest_bfloat(number.into()))), "{body}");
    }
    let mut factor = |shift: u64| i128::from(random() % 32 + 1) << (random() % shift);
    let triples: Vec<[i128; 3]> = (0..SAMPLES).map(|_| [factor(50), -factor(50), factor(2) - 17]).collect();
    let samples: Vec<_> = triples.iter().map(|triple| triple.map(nearest_bfloat)).collect();
    let got = run(["bfloat"; 2], "%result = call bfloat @llvm.fma.bf16(bfloat %x, bfloat %y, bfloat %z)", &samples);
    assert_eq!(got, Vec::from_iter(triples.iter().map(|[left, right, addend]| nearest_bfloat(left * right + addend))));
}

#[test]
fn wide_integers_need_no_library() {
    let mut random = random_numbers();
    let samples: Vec<[u64; 3]> = (0..64).map(|_| [random() | 1, random(), random() >> (random() % 64)]).collect();
    let start = "%low = zext i64 %x to i128\n%high = zext i64 %y to i128\n%top = shl i128 %high, 64
        %wide = or i128 %top, %low\n%third = zext i64 %z to i128\n%other = mul i128 %third, 1000003\n%divisor = or i128 %other, 1";
    let cases: [(&str, Binary<i128>); 5] = [
        ("%whole = sdiv i128 %wide, %divisor", |left, right| left / right),
        ("%whole = urem i128 %wide, %divisor", |left, right| (left as u128 % right as u128) as i128),
        ("%real = sitofp i128 %wide to double\n%whole = fptosi double %real to i128", |left, _| left as f64 as i128),
        ("%real = uitofp i128 %divisor to float\n%whole = fptoui float %real to i128", |_, right| right as f32 as i128),
        ("%real = bitcast i64 %x to double\n%whole = call i128 @llvm.fptosi.sat.i128.f64(double %real)", |left, _| {
            f64::from_bits(left as u64) as i128
        }),
    ];
    for (body, exact) in cases {
        let end =
            "%upper = lshr i128 %whole, 64\n%folded = xor i128 %whole, %upper\n%result = trunc i128 %folded to i64";
        let wanted = samples.iter().map(|&[low, high, third]| {
            let whole = exact(i128::from(high) << 64 | i128::from(low), (i128::from(third) * 1000003) | 1);
            (whole ^ whole >> 64) as u64
        });
        assert_eq!(run(["i64"; 2], &format!("{start}\n{body}\n{end}"), &samples), Vec::from_iter(wanted), "{body}");
    }
}
