package footprint

// ScriptMark begins every script of a cure, so that a cachetriage that samples commands can leave it out.
const ScriptMark = "-- cachetriage\n"
