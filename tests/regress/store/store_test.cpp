// What goes in and what comes out.
#include <cmath>
#include <random>

#include "regress/store/queries/baseline.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/timeline.h"
#include "tests/regress/store/support.h"

namespace pawl::store {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using Runs = std::vector<Run>;

class StoreTest : public HomeTest {
 protected:
  void expect_round_trip(const pawl::Run& run) {
    ASSERT_EQ(store.record({run}), 1U);
    const Runs found = store.runs_of(run.project, run.commit, run.hardware.name);
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(Fingerprint(found[0]).text, Fingerprint(run).text);
  }

  Store store{{.home = home}};
};

Run run_with_text_everywhere(const std::string& text) {
  const CaseResult result{
      .id = {text, {{text, text}}, 3},
      .status = Status::inaccurate,
      .reason = text,
      .suite = text,
      .tags = {text, "", text},
      .metrics =
          {{text, {text, 1.5, Better::higher, {1, 2}, false, 0.25, {{text, text, 7, 0.1}, {"f", "", 0, 3}}}}},
      .duration = Seconds(0.1)};
  return {text,
          text,
          text,
          text,
          now(),
          {text, {{text, text}}},
          {{text, text}},
          7,
          true,
          true,
          Shard{2, 5, 3, text},
          {{text, "s"}, {text, "g"}, {text, "t"}, {{text, text}}},
          {result},
          text,
          text};
}

TEST_F(StoreTest, AnyTextComesBackFromEveryField) {
  std::mt19937 random(1);
  std::string long_noise(20'000, ' ');
  for (char& byte : long_noise) byte = static_cast<char>(random());
  for (const std::string& text :
       {"plain"s, "'); DROP TABLE pawl.runs; --"s, "\"{a,b}\\\n\t\r%_$1"s, "NULL"s, "a\0b"s, "a"s,
        "\xFF\xC3"s, "\uFFFD"s, "\uFFFD00"s, "\0"s, "\\u0000"s, "é😀"s, long_noise}) {
    expect_round_trip(run_with_text_everywhere(text));
    EXPECT_THAT(store.commits_starting_with(text, text), ElementsAre(text));
    EXPECT_THAT(store.case_names(text), ElementsAre(text));
    EXPECT_THAT(store.hardware_names(text), ElementsAre(text));
  }
}

TEST_F(StoreTest, NumbersComeBackBitForBitAndCasesInOrder) {
  std::vector<double> numbers{0.0, -0.0, 0.1, 5e-324, 1.7976931348623157e308, INFINITY, -INFINITY, NAN, -NAN};
  numbers.push_back(std::bit_cast<double>(0x7FF0000000000123ULL));
  std::mt19937_64 random(1);
  while (numbers.size() < 300) numbers.push_back(std::bit_cast<double>(random()));
  pawl::Run run = make_run("r", "c", {});
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    CaseResult result = timed(std::to_string(random() % 200), numbers[i], static_cast<Status>(i % 5));
    result.metrics["error"] = {.samples = {numbers.begin(), numbers.begin() + i},
                               .exact = true,
                               .bound = numbers[i],
                               .tolerance = 0.25,
                               .derived = true};
    if (i % 11 == 10) result.metrics.clear();
    run.results.push_back(result);
  }
  expect_round_trip(run);

  for (const char* time : {"0001-01-01T00:00:00.000001Z", "9999-12-31T23:59:59.999999Z"}) {
    pawl::Run empty = make_run(time, time, {});
    empty.time = parse_timestamp(time).value();
    expect_round_trip(empty);
  }
}

TEST_F(StoreTest, FunctionsComeBackAndTheirNamesAreKeptOnce) {
  pawl::Run run = make_run("r", "c", {});
  for (int i = 0; i < 50; ++i) {
    run.results.push_back(timed(std::to_string(i), 1));
    for (int k = 0; k < i % 4; ++k) {
      run.results.back().metrics["instructions"].functions.push_back(
          {"f" + std::to_string((i + k) % 5), "a.cpp", i, 1e15 + k});
    }
  }
  expect_round_trip(run);
  EXPECT_THAT(sql(start_private_store(home), "SELECT jsonb_array_length(function_names) FROM pawl.runs"),
              ElementsAre("6"));
}

TEST_F(StoreTest, AnAliasJoinsTheSeriesOfItsKeys) {
  pawl::Run middle = make_run("middle", "c2", {timed("a", 2)}, 1);
  middle.hardware.name = "epyc";
  store.record({make_run("old", "c1", {timed("a", 1), timed("b", 1)}), middle,
                make_run("new", "c3", {timed("c", 3)}, 2)});
  Store joined({.home = home, .aliases = {{{"pool", "pool"}, {"xeon", "pool"}, {"epyc", "pool"}}}});
  const BaselineQuery query{.project = "acme",
                            .hardware = "xeon",
                            .ancestors = {"c3", "c2", "c1"},
                            .wanted = {{{"a"}, "time"}, {{"b"}, "time"}}};
  EXPECT_THAT(outline(joined.baseline_runs(query)), ElementsAre("new: c", "middle: a", "old: b"));
  EXPECT_THAT(outline(store.baseline_runs(query)), ElementsAre("new: c", "old: a b"));
  EXPECT_EQ(joined.past_runs({"acme", "pool", query.ancestors, {}, 5}).size(), 3U);
  EXPECT_THAT(joined.hardware_names("acme"), ElementsAre("pool"));
  EXPECT_THAT(store.hardware_names("acme"), ElementsAre("epyc", "xeon"));
}

TEST_F(StoreTest, AWithdrawnRunIsHiddenUntilItIsBroughtBack) {
  const pawl::Run bad = make_run("bad", "c2", {timed("a", 9)}, 1);
  pawl::Run elsewhere = bad;
  elsewhere.project = "other";
  store.record({make_run("good", "c1", {timed("a", 1)}), bad, elsewhere});
  store.withdraw("acme", {"bad"}, "it's hot");
  store.withdraw("acme", {"bad"}, "");
  EXPECT_EQ(store.record({bad}), 0U);
  EXPECT_THAT(store.runs_of("acme", "c2", {}), IsEmpty());
  EXPECT_THAT(outline(history_of(store, {"acme"})), ElementsAre("good: a"));
  EXPECT_THAT(outline(history_of(store, {"other"})), ElementsAre("bad: a"));
  EXPECT_THAT(outline(store.baseline_runs({"acme", "xeon", {"c2", "c1"}})), ElementsAre("good: a"));
  EXPECT_EQ(store.past_runs({"acme", "xeon", {"c2", "c1"}, {}, 5}).size(), 1U);
  const std::vector<RunEntry> withdrawn = store.run_entries("acme", {.only_withdrawn = true});
  ASSERT_EQ(withdrawn.size(), 1U);
  EXPECT_EQ(withdrawn[0].reason, "it's hot");

  store.bring_back("acme", {"bad"});
  EXPECT_EQ(Fingerprint(store.baseline_runs({"acme", "xeon", {"c2", "c1"}}).at(0)).text,
            Fingerprint(bad).text);
  EXPECT_THAT(store.run_entries("acme", {.only_withdrawn = true}), IsEmpty());
}

TEST_F(StoreTest, ThePastIsEveryBaselineRunOfTheNearestMeasuredCommitsInGitsOrder) {
  Runs runs{make_run("too-old", "c0", {timed("a", 9)}, 9),
            make_run("late", "c1", {timed("unwanted", 9), timed("a", 1)}, 8),
            make_run("again", "c3", {timed("a", 3), timed("b", 9, Status::timeout)}, 2),
            make_run("first", "c3", {timed("a", 2), timed("b", 0)}, 1)};
  for (const char* id : {"head", "pr", "dirty", "arm"}) runs.push_back(make_run(id, "c3", {timed("a", 9)}));
  runs[1].results[1].metrics["time"].unit = "ms";
  runs[5].pr = 1;
  runs[6].dirty = true;
  runs[7].hardware.name = "arm";
  store.record(runs);
  std::vector<std::string> lines;
  for (const PastRun& run : store.past_runs({"acme",
                                             "xeon",
                                             {"c3", "c2", "c1", "c0"},
                                             {"head"},
                                             2,
                                             {{{"unknown"}, "time"}, {{"a"}, "time"}, {{"b"}, "time"}},
                                             {{"b"}}})) {
    lines.push_back(run.commit);
    for (const auto& [unit, values] : run.values) {
      for (const auto& [place, value] : values) lines.back() += fmt::format(" {}={}{}", place, value, unit);
    }
    for (const auto& entry : run.statuses) lines.back() += " " + kStatusWords.name(entry.second);
  }
  EXPECT_THAT(lines, ElementsAre("c1 1=1ms", "c3 1=2ns ok", "c3 1=3ns timeout"));
}

TEST_F(StoreTest, APastOfSeveralRepliesComesBackBitForBitAndInOrder) {
  std::mt19937_64 random(1);
  PastQuery query{.project = "acme", .hardware = "xeon", .commits = 120};
  for (int name = 0; name < 6; ++name) query.series.push_back({{std::to_string(name)}, "score"});
  Runs runs;
  for (std::size_t i = 0; i < query.commits; ++i) {
    query.ancestors.insert(query.ancestors.begin(), std::to_string(i));
    pawl::Run& run = runs.emplace_back(make_run(std::to_string(i), std::to_string(i), {}));
    for (std::size_t name = 0; name < i % 7; ++name) {
      // Any finite number, under kinds that differ within a unit.
      const Metric score{.unit = "points",
                         .value = std::bit_cast<double>(random() & ~(std::uint64_t{1} << 52)),
                         .exact = name % 2 == 0};
      run.results.push_back({.id = query.series[name].id, .metrics = {{"score", score}}});
    }
  }
  store.record(runs);
  std::vector<PastRun> past = store.past_runs(query);
  ASSERT_EQ(past.size(), runs.size());
  for (std::size_t i = 0; i < past.size(); ++i) {
    std::vector<std::pair<std::size_t, double>> expected;
    for (const CaseResult& result : runs[i].results)
      expected.emplace_back(expected.size(), result.metrics.at("score").value);
    EXPECT_THAT(past[i].values["points"], testing::UnorderedElementsAreArray(expected)) << i;
  }
}

TEST_F(StoreTest, ATimelinesSeriesHasTheDeclarationsOfItsNewestValue) {
  pawl::Run older = make_run("older", "c1", {timed("changed", 1), timed("dropped", 1), timed("stopped", 1)});
  for (CaseResult& result : older.results)
    result.metrics["time"] = {.unit = "ns", .value = 1, .tolerance = 0.25, .derived = true};
  pawl::Run newer = make_run("newer", "c2", {timed("changed", 1), timed("dropped", 1)}, 1);
  newer.results[0].metrics["time"].tolerance = 0.5;
  store.record({older, newer});

  const auto in_order = [](const std::vector<MeasuredCommit>& commits) {
    judge::OrderedCommits line;
    for (const MeasuredCommit& measured : commits) line.add(measured.commit);
    return line;
  };
  const judge::Timeline timeline = read_timeline(store, "acme", std::nullopt, in_order);
  std::vector<std::string> declared;
  declared.reserve(timeline.tracks.size());
  for (const judge::SeriesValues& track : timeline.tracks)
    declared.push_back(
        fmt::format("{} {} {}", track.id.id.name, track.kind.tolerance.value_or(-1), track.kind.derived));
  EXPECT_THAT(declared, ElementsAre("changed 0.5 false", "dropped -1 false", "stopped 0.25 true"));
}

TEST_F(StoreTest, ARunMayMixKnownAndNewCasesAndSeries) {
  expect_round_trip(make_run("first", "c1", {timed("known", 1), timed("grows", 2), timed("fails", 3)}));
  CaseResult grows = timed("grows", 4);
  grows.metrics["allocations"] = {.unit = "count", .value = 5};
  expect_round_trip(make_run("second", "c2",
                             {timed("new", 6),
                              {.id = {"fails"}, .status = Status::failed},
                              grows,
                              {.id = {"new and failing"}, .status = Status::timeout},
                              timed("known", 7),
                              timed("new", 8)}));
  EXPECT_THAT(sql(start_private_store(home),
                  "SELECT (SELECT count(*) FROM pawl.cases) || ' ' || (SELECT count(*) FROM pawl.series)"),
              ElementsAre("5 5"));
}

TEST_F(StoreTest, CasesThatLookAlikeStayApart) {
  const std::string stem(5000, 'x');
  pawl::Run run = make_run("r", "c", {});
  for (const CaseId& id : std::vector<CaseId>{{"a[k=v]"},
                                              {"a", {{"k", "v"}}},
                                              {"a", {{"k", "v"}}, 2},
                                              {"a", {{"k", "v,l=w"}}},
                                              {"a", {{"k", "v"}, {"l", "w"}}},
                                              {"a", {{"kv", ""}}},
                                              {"a\0"s},
                                              {"a"},
                                              {"\xFE"},
                                              {"\xFF"},
                                              {""},
                                              {stem + "1"},
                                              {stem + "2"}}) {
    run.results.push_back({.id = id});
  }
  expect_round_trip(run);
}

TEST_F(StoreTest, ARunIsStoredOnceInItsProjectAndListedNewestFirst) {
  const pawl::Run first = make_run("first", "c1", {timed("a", 1)}, 5);
  pawl::Run elsewhere = first;
  elsewhere.project = "other";
  pawl::Run arm = make_run("arm", "c1", {}, 9);
  arm.hardware.name = "arm";
  EXPECT_EQ(store.record({first, first, elsewhere, arm, make_run("older", "c1", {}, 1)}), 4U);
  EXPECT_EQ(store.record({make_run("first", "c2", {timed("b", 1)}), make_run("tied", "c1", {}, 5)}), 1U);
  EXPECT_THAT(outline(store.runs_of("acme", "c1", {})), ElementsAre("arm:", "tied:", "first: a", "older:"));
  EXPECT_THAT(outline(store.runs_of("acme", "c1", "arm")), ElementsAre("arm:"));
  EXPECT_THAT(store.runs_of("acme", "c1", "unknown"), IsEmpty());
  EXPECT_THAT(store.runs_of("unknown", "c1", {}), IsEmpty());
  EXPECT_THAT(store.projects(), ElementsAre("acme", "other"));
  EXPECT_THAT(store.case_names("acme"), ElementsAre("a"));
  EXPECT_THAT(store.commits_starting_with("acme", "c"), ElementsAre("c1"));
  EXPECT_THAT(store.commits_starting_with("acme", "%"), IsEmpty());

  pawl::Run untimed = make_run("untimed", "c3", {});
  untimed.time.reset();
  const Timestamp before = now();
  store.record({untimed});
  EXPECT_GE(store.runs_of("acme", "c3", {}).at(0).time, before);
}

TEST_F(StoreTest, AFailureStoresNothing) {
  EXPECT_THROW(store.record({make_run("good", "c", {}), make_run("bad", "", {})}), InputError);
  const std::string url = start_private_store(home);
  sql(url, "ALTER TABLE pawl.measurements ADD CHECK (value <> 13)");
  EXPECT_THROW(store.record({make_run("good", "c", {timed("a", 1)}), make_run("bad", "c", {timed("b", 13)})}),
               EnvironmentError);
  EXPECT_THAT(store.projects(), IsEmpty());

  store.record(
      {make_run("good", "c", {timed("a", 1), {.id = {"b", {{"k", "v"}}}, .status = Status::timeout}})});
  EXPECT_THAT(
      sql(url, "SELECT concat_ws(' ', project, commit, label, status, metric, value) FROM flat ORDER BY 1"),
      ElementsAre("acme c a ok time 1", "acme c b[k=v] timeout"));
}

TEST_F(StoreTest, HistoryIsCutDownToWhatMatchesOldestFirst) {
  CaseResult wide = timed("softmax", 1);
  wide.id.params = {{"dtype", "bf16"}};
  wide.metrics["flops"] = {.value = 2};
  pawl::Run topic = make_run("topic", "c3", {timed("softmax", 3)}, 3);
  topic.branch = "topic";
  topic.hardware.name = "arm";
  store.record({topic, make_run("crash", "c4", {{.id = {"softmax"}, .status = Status::failed}}, 4),
                make_run("both", "c1", {wide, timed("mm", 1)}, 1),
                make_run("mm", "c2", {timed("mm", 2)}, 2)});

  EXPECT_EQ(history_of(store, {.project = "acme"}).size(), 4U);
  EXPECT_THAT(outline(history_of(store, {"acme", {"soft*"}})),
              ElementsAre("both: softmax[dtype=bf16]", "topic: softmax", "crash: softmax"));
  EXPECT_THAT(outline(history_of(store, {"acme", {"*=bf16]", "mm"}})),
              ElementsAre("both: softmax[dtype=bf16] mm", "mm: mm"));
  EXPECT_THAT(outline(history_of(store, {.project = "acme", .hardware = "arm"})),
              ElementsAre("topic: softmax"));
  EXPECT_THAT(outline(history_of(store, {.project = "acme", .branch = "topic"})),
              ElementsAre("topic: softmax"));
  const Runs flops = history_of(store, {.project = "acme", .metric = "flops"});
  ASSERT_THAT(outline(flops), ElementsAre("both: softmax[dtype=bf16]"));
  EXPECT_THAT(flops[0].results[0].metrics, ElementsAre(testing::Key("flops")));
  EXPECT_THAT(history_of(store, {"acme", {"m_"}}), IsEmpty());
}

TEST_F(StoreTest, TheBaselineIsTheNearestCommitWithStandInsForWhatItLacks) {
  Runs runs{make_run("far", "c1", {timed("a", 1), timed("zero", 1), timed("failed", 1), timed("gone", 1)}, 9),
            make_run("mid", "c2", {timed("unwanted", 1), timed("failed", 1), timed("zero", NAN)}),
            make_run("shard1", "c3", {timed("a", 1), timed("zero", 0)}, 1),
            make_run("shard2", "c3", {timed("failed", 1, Status::inaccurate)}, 2)};
  for (const char* id : {"judged", "pr", "dirty", "arm"})
    runs.push_back(make_run(id, "c4", {timed("gone", 1)}));
  runs[5].pr = 4;
  runs[5].hardware.name = "only-pr";
  runs[6].dirty = true;
  runs[7].hardware.name = "arm";
  store.record(runs);

  BaselineQuery query{"acme", "xeon", {"c5", "c4", "c3", "c2", "c3", "c1"}, {"judged"}};
  for (const char* name : {"a", "zero", "failed", "gone", "new"}) query.wanted.push_back({{name}, "time"});
  EXPECT_THAT(outline(store.baseline_runs(query)),
              ElementsAre("shard2: failed", "shard1: a zero", "mid: failed", "far: zero gone"));
  query.hardware = "only-pr";
  EXPECT_THAT(store.baseline_runs(query), IsEmpty());
  EXPECT_THAT(store.baseline_hardware("acme", {"c4", "c9"}), ElementsAre("arm", "xeon"));
}

// The contract of baseline_runs, the slow way. `runs` are in order of recording.
Runs expected_baseline(const Runs& runs, const BaselineQuery& query) {
  Runs ranked;
  for (const std::string& commit : query.ancestors) {
    const std::size_t start = ranked.size();
    std::copy_if(runs.rbegin(), runs.rend(), std::back_inserter(ranked), [&](const Run& run) {
      return run.commit == commit && !run.pr && !run.dirty && !contains(query.excluded_runs, run.id);
    });
    std::stable_sort(ranked.begin() + start, ranked.end(),
                     [](const Run& a, const Run& b) { return a.time > b.time; });
  }
  Runs expected;
  std::vector<SeriesKey> open = query.wanted;
  for (Run run : ranked) {
    std::erase_if(run.results, [&](const CaseResult& result) {
      const auto settled = std::erase_if(open, [&](const SeriesKey& key) {
        return key.id == result.id && result.status == Status::ok &&
               is_valid("time", result.metrics.at("time"));
      });
      return settled == 0 && run.commit != ranked.front().commit;
    });
    if (!run.results.empty() || run.commit == ranked.front().commit) expected.push_back(run);
  }
  return expected;
}

TEST_F(StoreTest, TheBaselineAgreesWithABruteForceSearch) {
  std::mt19937 random(1);
  BaselineQuery query{"acme", "xeon"};
  for (int i = 0; i < 120; ++i) query.ancestors.push_back(std::to_string(i));
  for (int i = 0; i < 40; ++i) query.wanted.push_back({{std::to_string(i)}, "time"});
  Runs runs;
  for (int i = 0; i < 200; ++i) {
    pawl::Run& run = runs.emplace_back(make_run(std::to_string(i), query.ancestors[random() % 120], {}));
    run.time = Timestamp(std::chrono::seconds(random() % 3));
    run.dirty = random() % 8 == 0;
    if (random() % 8 == 0) run.pr = 1;
    for (unsigned name = 0; name < 40; ++name) {
      if (random() % (2 + 2 * name) != 0) continue;
      run.results.push_back(
          timed(std::to_string(name), random() % 4, random() % 4 == 0 ? Status::failed : Status::ok));
    }
  }
  store.record(runs);
  for (int trial = 0; trial < 20; ++trial) {
    std::shuffle(query.ancestors.begin(), query.ancestors.end(), random);
    query.excluded_runs = {std::to_string(random() % 200), std::to_string(random() % 200)};
    EXPECT_EQ(outline(store.baseline_runs(query)), outline(expected_baseline(runs, query)));
  }
}

// Counts rows, not seconds, so that it holds on any machine.
TEST_F(StoreTest, ABaselineReadsNoMoreRowsFromALongerHistory) {
  const std::string url = start_private_store(home);
  BaselineQuery query{"acme", "xeon"};
  for (int i = 0; i < 200; ++i) query.wanted.push_back({{std::to_string(i)}, "time"});
  const auto rows_read_after = [&](int commits) {
    Runs runs;
    for (int i = static_cast<int>(query.ancestors.size()); i < commits; ++i) {
      query.ancestors.insert(query.ancestors.begin(), std::to_string(i));
      pawl::Run& run = runs.emplace_back(make_run(std::to_string(i), std::to_string(i), {}, i));
      // Some cases always run, some on every other commit, some always fail, and some never existed.
      for (int name = 0; name < (i % 2 == 0 ? 150 : 100); ++name) {
        run.results.push_back(timed(std::to_string(name), 1, name < 50 ? Status::failed : Status::ok));
      }
    }
    store.record(runs);
    Database database(external_address(url));
    Transaction transaction(database, Access::read);
    EXPECT_EQ(find_baseline_runs(transaction, query, {query.hardware}).size(), 2U);
    return transaction
        .query(R"(SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                  WHERE relnamespace = 'pawl'::regnamespace AND relname ~ '^(measurements|results)')")
        .front()
        .integer();
  };
  const int short_history = rows_read_after(40);
  EXPECT_GT(short_history, 0);
  EXPECT_LE(rows_read_after(400), short_history * 3 / 2);
  EXPECT_THAT(sql(url, "SELECT reltuples > 20000 FROM pg_class WHERE relname = 'measurements'"),
              ElementsAre("t"));
}

TEST(StoredText, EscapingIsReversibleAndLeavesOrdinaryTextAlone) {
  EXPECT_EQ(escape_text("é\\'\n"), "é\\'\n");
  EXPECT_EQ(escape_text("a\0\xFF"s), "a\uFFFD00\uFFFDff");
  const std::string alphabet = "\0\xEF\xBF\xBD\xC3\xA9 0af"s;
  std::mt19937 random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string bytes(random() % 10, ' ');
    for (char& byte : bytes) byte = alphabet[random() % alphabet.size()];
    const std::string text = escape_text(bytes);
    ASSERT_EQ(text.find('\0'), std::string::npos);
    ASSERT_EQ(valid_utf8(text), text);
    ASSERT_EQ(unescape_text(text), bytes);
  }
}

// A change here would cut every stored series in two.
TEST(StoredIdentity, DigestsNeverChange) {
  const auto digest_of = [](const std::string& message) { return sha256_hex(message).substr(0, 32); };
  const auto hex = [](const Digest& digest) {
    std::string text;
    for (const unsigned char byte : digest.bytes) text += fmt::format("{:02x}", byte);
    return text;
  };
  const Digest of_case = case_digest("acme", {"mm", {{"k", "v"}}, 2});
  EXPECT_EQ(hex(project_digest("acme")), digest_of("4:acme"));
  EXPECT_EQ(hex(hardware_digest("acme", "xeon")), digest_of("4:acme4:xeon"));
  EXPECT_EQ(hex(run_digest("acme", "r")), digest_of("4:acme1:r"));
  EXPECT_EQ(hex(of_case), digest_of("4:acme2:mm1:21:k1:v"));
  EXPECT_EQ(hex(series_digest(of_case, "xeon", "time")), digest_of("16:" + of_case.bytes + "4:xeon4:time"));
}

}  // namespace
}  // namespace pawl::store
