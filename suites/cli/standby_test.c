/* The next test waits in its fork server for a slot. That must not show. */
#include "steered.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

CLI_SUITE(standby);

Test(standby, starts_neither_on_suspension_nor_on_interruption)
{
    write_file("a.hang", "");
    struct run run = shell_start("exec harness -j1 --json results.json " STEERED);
    wait_for_file("hanging");
    kill(run.pid, SIGTSTP);
    cr_assert_eq(waitpid(run.pid, NULL, WUNTRACED), run.pid);
    kill(run.pid, SIGCONT);
    usleep(200 * 1000);
    kill(run.pid, SIGINT);
    shell_wait(&run);
    assert_exit(run, 128 + SIGINT);
    cr_expect_str_eq(read_file("ran"), "a");
    cr_expect_eq(summary_count(&run, "not_run"), STEERED_TESTS);
}

Test(standby, waiting_does_not_count_towards_the_time_limit)
{
    prepare("touch a.hang b.slow");
    struct run run = harness("-j1 --timeout 2 " STEERED);
    assert_status(run, "t/a", "timeout");
    cr_expect_eq(summary_count(&run, "passed"), STEERED_TESTS - 1);
}

Test(standby, nothing_starts_after_the_failure_that_stops_the_run)
{
    write_file("b.fail", "");
    assert_exit(harness("-j1 --fail-fast " STEERED), 1);
    cr_expect_str_eq(read_file("ran"), "ab");
}

Test(standby, never_runs_more_tests_than_there_are_slots)
{
    prepare("for name in a b c d; do cp $FIXTURES/runner/many.suite $name; done\n"
            "TESTS=100 SLEEP_US=1000 harness -j3 --json results.json --events events.jsonl");
    struct run most = shell(
        "jq '[.tests[] | [.start_us, 1], [.start_us + .duration_us, -1]] | sort"
        " | [foreach .[] as $step (0; . + $step[1])] | max' results.json\n"
        "jq -s '[foreach .[] as $line (0; . + ({test_started: 1, test_finished: -1}[$line.event]"
        " // 0))] | max' events.jsonl");
    cr_expect_str_eq(most.out, "3\n3\n");
}

Test(standby, a_test_that_waits_for_a_lock_keeps_its_turn)
{
    write_file("harness.json", "{\"rules\": [{\"match\": \"t/a\", \"locks\": [\"port\"]},"
                               " {\"match\": \"t/b\", \"locks\": [\"port\"]}]}");
    assert_exit(harness("-j1 " STEERED), 0);
    cr_expect_str_eq(read_file("ran"), "abcdefghijkl");
}
