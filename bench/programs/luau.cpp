// Compiles, prints and disassembles random Luau programs. One in eight is cut short, so that an exception reports it.
#include "workload.h"

#include "Luau/BytecodeBuilder.h"
#include "Luau/Compiler.h"
#include "Luau/ParseResult.h"
#include "Luau/PrettyPrinter.h"

#include <string>
#include <vector>

// Each #, ~, @ and $ in a form stands for an expression, a block, a variable and a number.
static const std::vector<std::string> leaves = {"@", "@", "$", "$.5", "\"s$\"", "@.x", "global$", "true"};
static const std::vector<std::string> expressions = {
    "(# + #)", "(# * # - #)", "(# .. #)", "(# < # and # or #)", "math.max(#, #)", "twice(#)", "({x = #, #, [#] = #})",
    "@:method$(#)", "(not #)", "(if # then # else #)", "`a{@}b{@}`", "(function(a: number) return a + # end)"};
static const std::vector<std::string> statements = {
    "local @ = #", "@ = #", "@ += #", "@[#] = #", "print(#, #)", "if # then ~ elseif # then ~ else ~ end",
    "for a = 1, 4 do ~ end", "for a, b in pairs(#) do ~ end", "while # do ~ end", "repeat ~ until #",
    "local function f$(c: string, ...): number ~ return # end"};

static void expand(std::string &out, const std::vector<std::string> &forms, size_t choices, int depth) {
  for (char c : forms[rnd() % choices]) {
    if (c == '#' && depth <= 0) expand(out, leaves, leaves.size(), 0);
    else if (c == '#') expand(out, expressions, expressions.size(), depth - 1 - rnd() % 2);
    else if (c == '@') out += "abcd"[rnd() % 4];
    else if (c == '$') out += std::to_string(rnd() % 40);
    else if (c != '~') out += c;
    else
      for (int i = 0; i < 2; i++) expand(out, statements, depth > 1 ? statements.size() : 5, depth - 1), out += ";\n";
  }
}

static void mix(const std::string &text) { mix(text.data(), text.size()); }

int main() {
  int errors = 0;
  for (int round = 0; round < 48; round++) {
    std::string source = "local a, b, c, d = ...\nlocal function twice(x) return x * 2 end\n";
    for (int i = 0; i < 40; i++) expand(source, statements, statements.size(), 3), source += ";\n";
    if (round % 8 == 7) source += "if (";
    Luau::CompileOptions options;
    options.optimizationLevel = round % 3, options.debugLevel = 2, options.typeInfoLevel = 1;
    try {
      Luau::BytecodeBuilder builder;
      if (round % 16 == 2) builder.setDumpFlags(Luau::BytecodeBuilder::Dump_Code);
      Luau::compileOrThrow(builder, source, options);
      mix(builder.getBytecode());
      if (round % 16 == 2) mix(builder.dumpEverything());
      if (round % 4 == 0) mix(Luau::prettyPrint(source).code);
    } catch (const Luau::ParseErrors &error) {
      mix(error.what()), errors++;
    }
  }
  CHECK(errors == 6);
  return report();
}
