package text

// The kill cure: its plan, its results and its refusals.
var _ = define(map[string]phrase{
	"cure.kill.label": {"kill the pile-up", "终止堆积查询"},
	"cure.kill.help":  {"Kill a pile of identical reads once; spare the oldest three", "终止一批相同的读查询，只执行一轮，保留最早的三个"},
	"cure.kill.title": {"Kill {0} piled-up {0|read|reads}", "终止 {0} 个堆积的读查询"},
	"cure.kill.pile":  {"{0} running as {1}, the oldest for {2}: {3}", "用户 {1} 正在执行 {0} 个，最早的已运行 {2}：{3}"},
	"cure.kill.step":  {"One round of at most {0}. Spares the oldest {1}, any read under a second old, any transaction that has written or holds locks, and any read seen to be in a stored program.", "只执行一轮，最多 {0} 个。保留最早的 {1} 个、运行不足一秒的、已写入或持有锁的事务，以及可见位于存储程序内的读查询。"},
	"cure.kill.watch": {"Kills one read first, and watches {0} for a second. If that request caches its failure, deletes the value and stops.", "先终止一个读查询，并观察 {0} 一秒。若该请求缓存了失败结果，则删除该值并停止。"},

	"cure.field.unwatched":          {"watch no key", "不观察任何键"},
	"cure.field.despite-procedures": {"even if in a procedure", "即使位于存储过程内"},
	"cure.flag.keys":                {"the `KEYS` that the reads would fill, which are watched for a cached failure", "这些读查询要回填的 `KEYS`，将观察其中是否被缓存了失败结果"},
	"cure.flag.unwatched":           {"kill without watching a key for a cached failure", "直接终止，不观察键中是否被缓存了失败结果"},
	"cure.flag.despite-procedures":  {"also kill reads that may be inside a stored procedure", "也终止可能位于存储过程内的读查询"},
	"cure.field.match":              {"text to match", "须包含的文本"},
	"cure.field.spare":              {"oldest to spare", "保留最早的个数"},
	"cure.field.max":                {"most to kill", "最多终止"},
	"cure.flag.match":               {"only reads that hold `TEXT`; otherwise the largest pile", "只针对包含 `TEXT` 的读查询；否则取最大的一批"},
	"cure.flag.spare":               {"spare the oldest `N` of each pile (3)", "每批保留最早的 `N` 个（3）"},
	"cure.flag.max":                 {"kill at most `N` (200)", "最多终止 `N` 个（200）"},

	"cure.cmd.kill":      {"KILL QUERY <connection>   (each looked at again just before)", "KILL QUERY <连接>   （每个都在终止前再次确认）"},
	"cure.cmd.kill-call": {"CALL {0}(<connection>)   (each looked at again just before)", "CALL {0}(<连接>)   （每个都在终止前再次确认）"},
	"cure.cmd.kill-id":   {"KILL QUERY ID <query>", "KILL QUERY ID <查询>"},

	"cure.risk.kill":           {"Those requests fail, and any writes that would have followed the read are not made. This does not fill the key.", "这些请求会失败，读之后本应执行的写入不会发生。此操作不会回填键。"},
	"cure.risk.kill-unwatched": {"No key is watched. If the application caches a failed read, it serves that until the key expires.", "不观察任何键。若应用会缓存失败的读取，它会一直返回该结果，直到键过期。"},
	"cure.risk.kill-unproven":  {"A read may be part of a stored procedure. Its earlier writes then stay, and its later ones are lost.", "读查询可能位于存储过程内。若是，之前的写入会保留，之后的写入会丢失。"},
	"cure.risk.kill-race":      {"MySQL kills by connection: if a read ends just after the last look, that connection's next statement is aborted.", "MySQL 按连接终止：若读查询恰在最后一次确认后结束，被中止的将是该连接的下一条语句。"},

	"cure.did.kill": {"Killed {0} {0|read|reads}", "已终止 {0} 个读查询"},

	"cure.proof.kill-doubted":   {"what was written to {0} after the kills may be a cached failure, so it was deleted; check the pages that use it", "终止后写入 {0} 的内容可能是被缓存的失败结果，已将其删除；请检查用到它的页面"},
	"cure.proof.kill-unfilled":  {"{0}, but {1} holds no row, and a cached failure elsewhere would lower the load too", "{0}，但 {1} 中没有数据行，而别处被缓存的失败结果同样会使负载下降"},
	"cure.proof.kill-unwatched": {"{0}, but no key was watched, and a cached failure would lower the load too", "{0}，但未观察任何键，而被缓存的失败结果同样会使负载下降"},

	"cure.no.caches-failures":  {"this application caches a failed read: the killed request wrote {0}. That value was deleted, and no more reads were killed; warm the key instead", "此应用会缓存失败的读取：被终止的请求写入了 {0}。该值已删除，不再终止其他读查询；请改用预热"},
	"cure.no.writer-unknown":   {"{0} was written after each trial kill, as other reads ended too, so the application may cache a failed read. Those values were deleted, and no more reads were killed; warm the key instead", "每次试探性终止后 {0} 都被写入，同时也有其他读查询结束，应用可能会缓存失败的读取。这些值已删除，不再终止其他读查询；请改用预热"},
	"cure.no.refilling":        {"{0} keeps getting new values, so the pile is draining, and a cached failure could not be told from them", "{0} 不断被写入新值，说明堆积正在消退，也无法从中分辨被缓存的失败结果"},
	"cure.no.cached-a-failure": {"this application has cached a killed read; warm the key instead", "此应用曾缓存被终止的读取；请改用预热"},
	"cure.no.key-to-watch":     {"the application may cache a killed read as an empty result, and the key that it would write is not known; set keys to that key, or set unwatched if it caches no failure", "应用可能把被终止的读取缓存为空结果，而它要写入的键未知；请把 keys 设为该键，若应用不缓存失败结果则设置 unwatched"},
	"cure.no.watch":            {"the key cannot be watched for a cached failure: {0}. If the application caches no failure, set unwatched", "无法观察键中是否被缓存了失败结果：{0}。若应用不缓存失败结果，请设置 unwatched"},
	"cure.no.watch-kind":       {"{0} is neither a string nor a hash", "{0} 既不是字符串也不是哈希"},
	"cure.no.watch-lost":       {"the watch on {0} broke off, so check it for a cached failure: {1}", "对 {0} 的观察已中断，请检查其中是否被缓存了失败结果：{1}"},
	"cure.no.kill-lingers":     {"a killed read has not ended; once it does, check {0} for a cached failure", "被终止的读查询尚未结束；结束后请检查 {0} 中是否被缓存了失败结果"},
	"cure.no.unproven":         {"{0} reads may be inside a stored procedure, which a kill would leave half done. To see that takes SELECT on performance_schema, with events_statements_current on. If you know that they are not, set despite-procedures", "有 {0} 个读查询可能位于存储过程内，终止会使其只完成一半。要看到这一点，需要 performance_schema 的 SELECT 权限并开启 events_statements_current。若确知不在其中，请设置 despite-procedures"},
	"cure.no.kill-proxy":       {"{0} is ProxySQL, which numbers its own connections, so a kill could hit another; give MySQL's own address", "{0} 是 ProxySQL，它使用自己的连接编号，终止操作可能误中其他连接；请给出 MySQL 本身的地址"},
	"cure.no.kill-avalanche":   {"in an avalanche each read may be the only one that fills its key", "雪崩时每个读查询都可能是回填对应键的唯一机会"},
	"cure.no.pile":             {"there is no pile-up: no plain read is running more than {0} times over, for a second or longer", "没有堆积：不存在同时运行超过 {0} 个且已持续一秒以上的相同普通读查询"},
	"cure.no.literals":         {"{0} reads show ? for their values, so each may be the only one that fills its key; warm the key instead", "有 {0} 个读查询只显示 ?，每个都可能是回填对应键的唯一机会；请改用预热"},
	"cure.no.part-of-more":     {"{0} reads run inside a stored program or follow a write on their connection, so a kill could leave that work half done; warm the key instead", "有 {0} 个读查询位于存储程序内，或紧跟在同一连接的写入之后，终止它们可能使操作只完成一半；请改用预热"},
	"cure.no.locked":           {"{0} reads wait for a lock on {1}, and their retries would too; end the transaction or the ALTER that holds it", "{0} 个读查询在等待 {1} 上的锁，重试也一样；请结束持有该锁的事务或 ALTER"},
	"cure.no.locked-by":        {"{0} reads wait for a lock on {1}, and their retries would too; the likely blocker is connection {2} ({3})", "{0} 个读查询在等待 {1} 上的锁，重试也一样；阻塞者很可能是连接 {2}（{3}）"},
	"cure.no.transactions":     {"InnoDB's list of transactions is out of date, so reads cannot be told from writers; try again", "InnoDB 的事务列表未刷新，无法区分只读与已写入的事务；请重试"},
	"cure.no.system-user":      {"the reads of {0} may not be killed; on MySQL that account's SYSTEM_USER needs GRANT SYSTEM_USER ON *.* TO {1}", "无权终止 {0} 的查询；该账号有 SYSTEM_USER 时，MySQL 要求 GRANT SYSTEM_USER ON *.* TO {1}"},
})
