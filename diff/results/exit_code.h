// The exit codes of a run.
#pragma once

// SuperPMI's. Where several apply, the lowest wins.
enum exit_code {
    EXIT_CLEAN = 0,
    EXIT_FAILED = 1,
    EXIT_DIFFS = 2,
    EXIT_MISSES = 3, // Skipped contexts too.
    EXIT_JIT_DID_NOT_START = 254,
    EXIT_FATAL = 255,
};
