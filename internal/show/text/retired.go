package text

// retired are the sentences that the program no longer makes, but that an earlier release could write into a recording.
// Each stays for good, with its arguments, so that the recording reads as it did.
var retired = define(map[string]phrase{})
