#include <gtest/gtest.h>

#include <random>

#include "kernels.h"

namespace cudasim::test {
namespace {

using Kind = ptx::Operand::Kind;

TEST(Parser, DecodesEscapedFileNames) {
  const ptx::Module module = ptx::parse(R"(.file 1 "/home/\344\275\240 \"a\\b\".cu")");
  EXPECT_EQ(module.files.at(1), "/home/你 \"a\\b\".cu");
}

TEST(Parser, ReadsEveryFormOfNumber) {
  const ptx::Module module =
      ptx::parse(".func f() { op 0x1F, 017, 0b101, -3, 7U, 0f3F800000, -1.5e+1; }");
  const std::vector<ptx::Operand>& numbers = module.functions.at(0).statements.at(0).operands;
  const std::vector<u64> expected = {31, 15, 5, ~u64{2}, 7, 0x3F800000, std::bit_cast<u64>(-15.0)};
  ASSERT_EQ(numbers.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(numbers[i].value, expected[i]) << i;
}

TEST(Parser, InnerScopesHideOuterNames) {
  const ptx::Module module = ptx::parse(
      ".func f() { .reg .b32 x; op x; { .reg .b32 x; op x; bra L; L: } { bra L; L: } op x; }");
  const std::vector<ptx::Statement>& statements = module.functions.at(0).statements;
  const auto meaning = [&](size_t index) { return statements.at(index).operands.at(0).value; };
  EXPECT_NE(meaning(0), meaning(1));
  EXPECT_EQ(meaning(0), meaning(4));
  EXPECT_EQ(statements[2].operands[0].kind, Kind::Label);
  EXPECT_NE(meaning(2), meaning(3));
}

TEST(Parser, AnErrorNamesItsLine) {
  try {
    ptx::parse(".version 8.0\n\n.global .b8 a[2] = {1, 2, 3};");
    FAIL() << "three values were accepted for two elements";
  } catch (const ptx::SyntaxError& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("PTX line 3:")) << error.what();
  }
}

TEST(Parser, DamagedTextIsAcceptedOrRefusedButNothingElse) {
  const std::string whole = kernel_with(R"(
    .loc 1 2 3, function_name $s+4, inlined_at 1 1 1
    L: @!%p1 bra L; ld.global.v2.u32 {%r2, _}, [%in+-8]; shfl.sync.up.b32 %r3|%p2, %t, 1, 0, -1;
    { .param .b32 x; call.uni (x), f, (x); })");
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = "{}[]();,\"\\%.0<| "[random() % 16];
    damaged.erase(random() % damaged.size(), random() % 8);
    try {
      ptx::parse(damaged);
    } catch (const ptx::SyntaxError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_LT(refused, 3000);
}

TEST(Decoder, WhatIsNotSimulatedIsAFindingOnlyIfReached) {
  const Words in(1), out(1);
  for (const std::string unknown : {"frobnicate.u32 %r2;", "add.weird.s32 %r2, %t, %t;"}) {
    const std::string body = text("setp.eq.u32 %p0, %t, 40;\n@%p0 ", unknown);
    EXPECT_EQ(run(body, 1, 40, in, out).counts.findings, 0U);
    EXPECT_EQ(run(body, 1, 41, in, out).fault, Fault::Unsupported);
  }
}

}  // namespace
}  // namespace cudasim::test
