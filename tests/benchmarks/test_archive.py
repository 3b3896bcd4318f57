from rulermark_benchmarks.archive import archive_table


def test_the_archive_benchmark_counts_every_photo(assets):
    (row,) = archive_table(assets, count=3, workers=[1])
    assert (row["workers"], row["photos"], row["speed-up"]) == (1, 3, 1)
    assert row["peak MB"] > 50
