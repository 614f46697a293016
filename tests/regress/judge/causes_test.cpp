#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/text/text.h"
#include "regress/judge/causes/cause.h"
#include "regress/judge/causes/findings.h"
#include "regress/judge/causes/names.h"

namespace pawl::judge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kNative = R"source(#include <vector>
namespace codec {
const Table kTable = make_table(ONE);

template <typename Writer, bool kFast = true>
__attribute__((noinline)) static bool Decode(const char* text,
                                             Writer& writer) {
#if defined(FAST)
  if (text[0] == '(' || TWO) {
#else
  if (text == "})") {  // A comment with a ( in it.
#endif
    goto done;
  }
done:
  return THREE > 1'000;
}

class Reader final : public Source {
 public:
  Reader(int size) : size_{size},
      left_(FOUR) {}
  int size() const { return FIVE; }
  bool operator<(const Reader& other) const
  {
    return sort([&](int at) {
      return SIX;
    });
  }
};
int Reader::Peek(int at) { return SEVEN; }
}
)source";

constexpr const char* kPython = R"source(PATTERN = compile(ONE)

class Version(Base):
    @cache(TWO)
    def key(
        self, parts=(),
    ):
        """A docstring, THREE,
at the margin."""
        def inner():
            return FOUR
        return FIVE  # SIX

cdef inline str _unquote(str text) except *:
    return SEVEN
)source";

std::vector<std::string> edits_of(const std::string& file, const std::string& before,
                                  const std::string& after) {
  std::vector<std::string> found;
  for (const EditedFunction& edit : edited_functions({{file, before}}, {{file, after}}))
    found.push_back(edit.name + ":" + std::to_string(edit.line));
  return found;
}

TEST(Edits, AnEditBelongsToTheFunctionThatHoldsIt) {
  const std::vector<std::tuple<const char*, const char*, std::vector<std::string>>> examples{
      {"a.cc", "ONE", {}},
      {"a.cc", "TWO", {"Decode:9"}},
      {"a.cc", "THREE", {"Decode:16"}},
      {"a.cc", "kFast", {"Decode:5"}},
      {"a.cc", "A comment", {}},
      {"a.cc", "FOUR", {"Reader::Reader:22"}},
      {"a.cc", "FIVE", {"Reader::size:23"}},
      {"a.cc", "SIX", {"Reader::operator<:26"}},
      {"a.cc", "SEVEN", {"Reader::Peek:31"}},
      {"a.pyx", "ONE", {}},
      {"a.pyx", "TWO", {"Version.key:4"}},
      {"a.pyx", "THREE", {}},
      {"a.pyx", "FOUR", {"Version.key.inner:11"}},
      {"a.pyx", "FIVE", {"Version.key:12"}},
      {"a.pyx", "SIX", {}},
      {"a.pyx", "SEVEN", {"_unquote:15"}},
  };
  for (const auto& [file, word, expected] : examples) {
    const std::string text = std::string_view(file).ends_with("cc") ? kNative : kPython;
    EXPECT_EQ(edits_of(file, text, replaced(text, word, "OTHER")), expected) << file << " " << word;
  }
  const std::string go = "func (t *Table) Find(key string) (int, error) {\n\treturn ONE\n}\n";
  EXPECT_THAT(edits_of("a.go", go, replaced(go, "ONE", "TWO")), ElementsAre("Find:2"));
  const std::string rust = "pub(crate) fn find<'a>(key: &'a str) -> &'a str {\n    ONE\n}\n";
  EXPECT_THAT(edits_of("a.rs", rust, replaced(rust, "ONE", "TWO")), ElementsAre("find:2"));
}

TEST(Edits, AFunctionThatOnlyMovedIsNotEdited) {
  EXPECT_THAT(edited_functions({{"a.cc", kNative}}, {{"b.cc", std::string("\n\n") + kNative}}), IsEmpty());
}

TEST(Edits, AnyPrefixOfAFileCanBeRead) {
  for (const auto& [file, text] : TextMap{{"a.cc", kNative}, {"a.py", kPython}}) {
    for (std::size_t size = 0; size < text.size(); ++size) {
      for (const EditedFunction& edit : edited_functions({{file, text}}, {{file, text.substr(0, size)}}))
        EXPECT_TRUE(edit.head.first <= edit.line && edit.line <= edit.head.last) << file << " " << size;
    }
  }
}

TEST(Edits, AProfilesNameIsCutDownToTheSources) {
  for (const auto& [name, bare] :
       TextMap{{"bool codec::Decode<a::B<int>, true>(char const*) const", "Decode"},
               {"(anonymous namespace)::find(int)", "find"},
               {"Reader::operator<(Reader const&) const", "operator<"},
               {"Version.key.<locals>.inner", "inner"},
               {"speed.(*Table).Find", "Find"},
               {"memcpy", "memcpy"}})
    EXPECT_EQ(bare_name(name), bare);
}

// Each key is a stack such as "main parse".
Stacks stacks_from(const std::map<std::string, double>& costs) {
  Stacks stacks;
  for (const auto& [names, cost] : costs) {
    Stacks::Stack stack;
    for (const std::string& name : split(names, ' ')) stack.push_back(stacks.index_of({name, "program"}));
    stacks.add(stack, cost);
  }
  return stacks;
}

// A name that starts with "+" is that of a new function.
Cause cause_of(const std::map<std::string, double>& base, const std::map<std::string, double>& head,
               const std::vector<std::string>& edited) {
  std::vector<EditedFunction> edits;
  for (const std::string& name : edited) {
    const bool is_new = name.starts_with('+');
    edits.push_back({name.substr(is_new ? 1 : 0), {is_new ? "" : "a.cc"}, {"a.cc"}});
  }
  const Stacks before = stacks_from(base);
  const Stacks after = stacks_from(head);
  return find_cause({before, before.total()}, {after, after.total()}, edits).value();
}

TEST(Cause, AFunctionHasOneNameWhetherItIsInlinedOrNot) {
  const TextMap expected{{"Decode<Writer>", "codec::Decode"},
                         {"bool codec::Decode<Writer>(char const*)", "codec::Decode"},
                         {"run(State&)::{lambda()}::operator()() const", "lambda in run"},
                         {"Parser.tokens.<locals>.<listcomp>", "Parser.tokens.<locals>.<listcomp>"},
                         {"<lambda>", "<lambda>"},
                         {"(in libc.so.6)", "(in libc.so.6)"}};
  Stacks stacks;
  for (const auto& [name, brief] : expected) stacks.add({stacks.index_of({name})}, 1);
  EXPECT_EQ(short_names(stacks, {}), expected);
}

TEST(Cause, TheEditedFunctionThatCarriesTheChangeIsNamed) {
  const std::map<std::string, double> base{{"main parse scan", 40}, {"main parse", 10}, {"main print", 50}};
  const std::map<std::string, double> more_calls{
      {"main parse scan", 80}, {"main parse", 10}, {"main print", 50}};
  const Cause caller = cause_of(base, more_calls, {"parse", "print"});
  EXPECT_EQ(caller.function, "parse");
  EXPECT_THAT(caller.callees, ElementsAre(std::pair<std::string, double>("scan", 1)));
  EXPECT_EQ(cause_of(base, more_calls, {"main", "scan"}).function, "scan");
  EXPECT_EQ(cause_of(more_calls, base, {"parse", "print"}).function, "parse");

  std::map<std::string, double> helped = base;
  helped["main parse check"] = 20;
  EXPECT_EQ(cause_of(base, helped, {"+check", "parse"}).function, "parse");
  EXPECT_EQ(cause_of(base, helped, {"+check"}).function, "check");

  const Cause unedited = cause_of(base, more_calls, {"print"});
  EXPECT_EQ(std::pair(unedited.function, unedited.is_edited), std::pair(std::string("scan"), false));
}

TEST(Cause, ANewCallOutranksAHarmlessEditOfItsCallee) {
  const std::string before =
      "int scan() {\n  int a = 1;\n  return loop();\n}\nint parse() {\n  return scan();\n}\n";
  const std::string after =
      replaced(replaced(before, "a = 1", "a = 2"), "  return scan", "  scan();\n  return scan");
  const auto calls_from = [](const std::vector<int>& lines) {
    Stacks stacks;
    for (const int line : lines)
      stacks.add({stacks.index_of({"parse()", "a.cc", line}), stacks.index_of({"scan()", "a.cc", 3})}, 1);
    return stacks;
  };
  const std::vector<EditedFunction> edits = edited_functions({{"a.cc", before}}, {{"a.cc", after}});
  EXPECT_EQ(find_cause({calls_from({6}), 1}, {calls_from({6, 7}), 2}, edits).value().function, "parse");
}

TEST(Cause, TheOnlyEditOfAStrippedExtensionStandsForIt) {
  Stacks stacks;
  stacks.add({stacks.index_of({nameless_code_in("_quote.abi3.so"), "_quote.abi3.so"})}, 1);
  std::vector<EditedFunction> edits{{"write", {"url/_quote.pyx"}, {"url/_quote.pyx"}}};
  EXPECT_EQ(find_cause({stacks, 1}, {stacks, 2}, edits).value().function, "write");
  edits.push_back({"read", {"url/_quote.pyx"}, {"url/_quote.pyx"}});
  EXPECT_FALSE(find_cause({stacks, 1}, {stacks, 2}, edits).value().is_edited);
}

TEST(Cause, ANamesakeInAnotherScopeIsNotBlamed) {
  for (const char* edited : {"Logger::Run", "Run"})
    EXPECT_FALSE(
        cause_of({{"benchmark::Instance::Run work", 1}}, {{"benchmark::Instance::Run work", 2}}, {edited})
            .is_edited);
}

TEST(Cause, AFamilyEndsBeforeTheArguments) {
  for (const auto& [name, family] : TextMap{{"BM_Sort/64/real_time", "BM_Sort"},
                                            {"Map/Insert/threads:2", "Map/Insert"},
                                            {"./build/bench", "./build/bench"}})
    EXPECT_EQ(family_of({name}), family);
}

TEST(Cause, FlamesAreSharesOfTheBaseWithoutTheHarness) {
  const Stacks base = stacks_from({{"start main run case old", 30}, {"start main run case kept", 30}});
  const Stacks head = stacks_from({{"start main run case new", 2}, {"start main run case kept", 1}});
  std::vector<std::tuple<std::string, int, double, double>> found;
  for (const Flame& flame : flames_of({base, 10}, {head, 15}))
    found.emplace_back(flame.name, flame.depth, flame.base, flame.head);
  EXPECT_EQ(found, (decltype(found){{"run", 0, 1, 1.5},
                                    {"case", 1, 1, 1.5},
                                    {"kept", 2, 0.5, 0.5},
                                    {"new", 2, 0, 1},
                                    {"old", 2, 0.5, 0}}));
}

TEST(Cause, TheSimulationSaysWhatExplainsTheTime) {
  const Simulation base{1000, 10, 100, 10, 100};
  EXPECT_EQ(simulation_finding(base, {1200, 10, 100, 10, 100}, 0.2), "Instructions +20.0%.");
  EXPECT_THAT(simulation_finding(base, {1000, 50, 500, 12, 120}, 0.2),
              HasSubstr("cache misses do: 10 to 50 a call"));
  EXPECT_THAT(simulation_finding(base, {990, 10, 100, 40, 400}, 0.2),
              HasSubstr("mispredictions do: 10 to 40 a call"));
  EXPECT_THAT(simulation_finding(base, {1010, 11, 110, 10, 100}, 0.2), HasSubstr("neither do"));
}

}  // namespace
}  // namespace pawl::judge
