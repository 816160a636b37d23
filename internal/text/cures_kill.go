package text

// The kill cure: its plan, its results and its refusals.
var _ = define(map[string]phrase{
	"cure.kill.label": {"kill the pile-up", "终止堆积查询"},
	"cure.kill.help":  {"Kill a pile of identical reads once; spare the oldest three", "终止一批相同的读查询，只执行一轮，保留最早的三个"},
	"cure.kill.title": {"Kill {0} piled-up {0|read|reads}", "终止 {0} 个堆积的读查询"},
	"cure.kill.pile":  {"{0} running as {1}, the oldest for {2}: {3}", "用户 {1} 正在执行 {0} 个，最早的已运行 {2}：{3}"},
	"cure.kill.step":  {"One round of at most {0}. Spares the oldest {1}, any read under a second old, any transaction that has written or holds locks, and any read seen to be in a stored program.", "只执行一轮，最多 {0} 个。保留最早的 {1} 个、运行不足一秒的、已写入或持有锁的事务，以及可见位于存储程序内的读查询。"},

	"cure.field.match": {"text to match", "须包含的文本"},
	"cure.field.spare": {"oldest to spare", "保留最早的个数"},
	"cure.field.max":   {"most to kill", "最多终止"},
	"cure.flag.match":  {"only reads that hold `TEXT`; otherwise the largest pile", "只针对包含 `TEXT` 的读查询；否则取最大的一批"},
	"cure.flag.spare":  {"spare the oldest `N` of each pile (3)", "每批保留最早的 `N` 个（3）"},
	"cure.flag.max":    {"kill at most `N` (200)", "最多终止 `N` 个（200）"},

	"cure.cmd.kill":      {"KILL QUERY <connection>   (each looked at again just before)", "KILL QUERY <连接>   （每个都在终止前再次确认）"},
	"cure.cmd.kill-call": {"CALL {0}(<connection>)   (each looked at again just before)", "CALL {0}(<连接>)   （每个都在终止前再次确认）"},
	"cure.cmd.kill-id":   {"KILL QUERY ID <query>", "KILL QUERY ID <查询>"},

	"cure.risk.kill":          {`Those requests fail, and any writes that would have followed the read are not made. The application may retry them, or cache the failure as "not found". This does not fill the key.`, "这些请求会失败，读之后本应执行的写入不会发生。应用可能重试，也可能把失败缓存为“不存在”。此操作不会回填键。"},
	"cure.risk.kill-unproven": {"This server runs procedures, and does not show whether these reads are part of a stored procedure. If one is, its earlier writes stay and its later ones are lost. To see that takes SELECT on performance_schema, with events_statements_current on.", "此服务器执行过存储过程，但无法显示这些读查询是否位于存储过程内。若是，之前的写入会保留，之后的写入会丢失。要看到这一点，需要 performance_schema 的 SELECT 权限并开启 events_statements_current。"},
	"cure.risk.kill-race":     {"MySQL kills by connection: if a read ends just after the last look, that connection's next statement is aborted.", "MySQL 按连接终止：若读查询恰在最后一次确认后结束，被中止的将是该连接的下一条语句。"},

	"cure.did.kill": {"Killed {0} {0|read|reads}", "已终止 {0} 个读查询"},

	"cure.no.kill-avalanche": {"in an avalanche each read may be the only one that fills its key", "雪崩时每个读查询都可能是回填对应键的唯一机会"},
	"cure.no.pile":           {"there is no pile-up: no plain read is running more than {0} times over, for a second or longer", "没有堆积：不存在同时运行超过 {0} 个且已持续一秒以上的相同普通读查询"},
	"cure.no.literals":       {"{0} reads show ? for their values, so each may be the only one that fills its key; warm the key instead", "有 {0} 个读查询只显示 ?，每个都可能是回填对应键的唯一机会；请改用预热"},
	"cure.no.part-of-more":   {"{0} reads run inside a stored program or follow a write on their connection, so a kill could leave that work half done; warm the key instead", "有 {0} 个读查询位于存储程序内，或紧跟在同一连接的写入之后，终止它们可能使操作只完成一半；请改用预热"},
	"cure.no.locked":         {"{0} reads wait for a lock on {1}, and their retries would too; end the transaction or the ALTER that holds it", "{0} 个读查询在等待 {1} 上的锁，重试也一样；请结束持有该锁的事务或 ALTER"},
	"cure.no.locked-by":      {"{0} reads wait for a lock on {1}, and their retries would too; the likely blocker is connection {2} ({3})", "{0} 个读查询在等待 {1} 上的锁，重试也一样；阻塞者很可能是连接 {2}（{3}）"},
	"cure.no.transactions":   {"InnoDB's list of transactions is out of date, so reads cannot be told from writers; try again", "InnoDB 的事务列表未刷新，无法区分只读与已写入的事务；请重试"},
	"cure.no.system-user":    {"the reads of {0} may not be killed; on MySQL that account's SYSTEM_USER needs GRANT SYSTEM_USER ON *.* TO {1}", "无权终止 {0} 的查询；该账号有 SYSTEM_USER 时，MySQL 要求 GRANT SYSTEM_USER ON *.* TO {1}"},
})
