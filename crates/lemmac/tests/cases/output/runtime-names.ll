; run: llc -O0
; run: llc -O2
; A call that the back end makes by name reaches the module's own function of that name.
@input = global double 7.0

define double @fmod(double %x, double %y) noinline {
  ret double 42.0
}

define available_externally i32 @abs(i32 %x) noinline {
  %negated = sub i32 0, %x
  %result = call i32 @llvm.smax.i32(i32 %x, i32 %negated)
  ret i32 %result
}

define i32 @main() {
  %x = load volatile double, ptr @input
  %remainder = frem double %x, 3.0
  %whole = fptosi double %remainder to i32
  %difference = sub i32 %whole, 42
  %status = call i32 @abs(i32 %difference)
  ret i32 %status
}
