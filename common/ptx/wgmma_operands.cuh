// Inline PTX has no arrays: an instruction must name each of its registers, and wgmma has up to
// 128. For a result N columns wide, PTX_NAMES_N is that list, and PTX_SUMS_N ties it to the array
// `sums`.
#pragma once

// clang-format off
#define PTX_NAMES_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
#define PTX_NAMES_64 PTX_NAMES_32 ", %16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define PTX_NAMES_96 PTX_NAMES_64 ", %32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define PTX_NAMES_128 PTX_NAMES_96 ", %48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define PTX_NAMES_160 PTX_NAMES_128 ", %64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define PTX_NAMES_192 PTX_NAMES_160 ", %80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define PTX_NAMES_224 PTX_NAMES_192 ", %96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111"
#define PTX_NAMES_256 PTX_NAMES_224 ", %112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
// clang-format on

#define PTX_4_SUMS(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define PTX_16_SUMS(i) PTX_4_SUMS(i), PTX_4_SUMS((i) + 4), PTX_4_SUMS((i) + 8), PTX_4_SUMS((i) + 12)
#define PTX_SUMS_32 PTX_16_SUMS(0)
#define PTX_SUMS_64 PTX_SUMS_32, PTX_16_SUMS(16)
#define PTX_SUMS_96 PTX_SUMS_64, PTX_16_SUMS(32)
#define PTX_SUMS_128 PTX_SUMS_96, PTX_16_SUMS(48)
#define PTX_SUMS_160 PTX_SUMS_128, PTX_16_SUMS(64)
#define PTX_SUMS_192 PTX_SUMS_160, PTX_16_SUMS(80)
#define PTX_SUMS_224 PTX_SUMS_192, PTX_16_SUMS(96)
#define PTX_SUMS_256 PTX_SUMS_224, PTX_16_SUMS(112)
