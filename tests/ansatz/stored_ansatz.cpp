#include <heap/ansatz/stored_ansatz.hpp>

#include <support/ansatz_samples.hpp>
#include <support/catch.hpp>

TEST_CASE("a stored ansatz is refused if one of its tables is short") {
  using heap::detail::StoredAnsatz;
  for (const heap::detail::Ansatz& ansatz : heap::test::ansatze_of_every_kind()) {
    CAPTURE(ansatz.describe());
    const StoredAnsatz sound = StoredAnsatz::of(ansatz);
    CHECK(sound.restored().describe() == ansatz.describe());
    for (const auto table : {&StoredAnsatz::matrix, &StoredAnsatz::centre, &StoredAnsatz::rates, &StoredAnsatz::origin,
                             &StoredAnsatz::axis_scales}) {
      StoredAnsatz damaged = sound;
      if ((damaged.*table).empty()) continue;
      (damaged.*table).pop_back();
      CHECK_THROWS_AS(damaged.restored(), heap::InputError);
    }
  }
}
