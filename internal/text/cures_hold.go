package text

// The hold cure: its plan, its results and its refusals.
var _ = define(map[string]phrase{
	"cure.hold.label":        {"hold it", "续期"},
	"cure.hold.help":         {"Extend the TTL of hot keys by a stated time", "把热点键的 TTL 延长指定的时间"},
	"cure.hold.title":        {"Hold {0} for {1} more", "将 {0} 续期 {1}"},
	"cure.hold.step":         {"Extends the TTL of {0} {0|key|keys} by {1}, plus up to {2} so that held keys do not end together. Creates no key.", "把 {0} 个键的 TTL 延长 {1}，再加最多 {2} 以免同时过期。不会创建键。"},
	"cure.hold.together":     {"The same stampede wrote {0}, so the page may need {1|it|them} too.", "同一次击穿还写入了 {0}（{1} 个），页面可能同样需要。"},
	"cure.hold.absent":       {"Absent now: {0}. Waits up to {1} for the application to fill {0|it|them}.", "目前不存在：{0}。最多等待 {1}，由应用回填。"},
	"cure.hold.guard":        {"For {0} more, gives the same deadline again if a late rebuild writes the short TTL back.", "随后的 {0} 内，若迟到的重建写回了较短的 TTL，则再次设为同一过期时间。"},
	"cure.hold.skipped":      {"Leaves out {0} that {0|has|have} no TTL, {0|holds|hold} a null marker or {0|is|are} held already.", "跳过 {0} 个没有 TTL、是空值标记或已续期的键。"},
	"cure.hold.refresh-step": {"Every {0} for {1}, replaces a value that differs from its row, and deletes a key whose row is gone, unless the application has written the key since.", "在 {1} 内每隔 {0} 检查一次：值与数据行不一致则替换，数据行已删除则删除该键；应用已再次写入的除外。"},
	"cure.hold.refresh-back": {"undo, or stopping it, ends the refreshing. The longer TTL stays.", "undo 或停止会结束刷新，已延长的 TTL 保持不变。"},

	"cure.field.top":     {"or the hottest N", "或最热的 N 个"},
	"cure.field.by":      {"extend by", "延长"},
	"cure.field.wait":    {"wait if absent", "键不存在时等待"},
	"cure.field.refresh": {"refresh every", "刷新间隔"},
	"cure.flag.top":      {"hold the `N` hottest keys of the [[cache]] families", "为 [[cache]] 键族中最热的 `N` 个键续期"},
	"cure.flag.by":       {"extend each TTL by `TIME` (10m)", "每个 TTL 延长 `TIME`（10m）"},
	"cure.flag.wait":     {"wait up to `TIME` for an absent key to return (15s)", "键不存在时最多等待 `TIME`（15s）"},
	"cure.flag.refresh":  {"keep running, and bring the values up to date every `TIME`", "持续运行，每隔 `TIME` 更新一次值"},

	"cure.cmd.extend":  {"PEXPIREAT {0} <later deadline>   (if PTTL > 0)", "PEXPIREAT {0} <更晚的过期时间>   （仅当 PTTL > 0）"},
	"cure.cmd.replace": {"SET or HSET {0} <row>   (if it still holds what was read; then checked as warm does)", "SET 或 HSET {0} <行>   （仅当值未被改动；随后像预热一样复核）"},

	"cure.risk.refresh":    {"Values may be {0} old while this runs. Once it ends, fails or is stopped, they stay as they are until their keys expire.", "运行期间数据最多陈旧 {0}。刷新结束、失败或停止后，值保持不变，直到键过期。"},
	"cure.risk.sampled":    {"Only {0} of the keys were searched for {1}.", "查找 {1} 时只扫描了 {0} 的键。"},
	"cure.risk.by-recency": {"Without an LFU policy Redis does not count reads, so keys are ranked by how lately they were read.", "未启用 LFU 策略时 Redis 不统计读取次数，因此按最近读取时间排序。"},

	"cure.did.hold":         {"Extended {0} {0|key|keys} by {1}", "已将 {0} 个键续期 {1}"},
	"cure.part.absent":      {"{0} absent", "{0} 个不存在"},
	"cure.part.refreshed":   {"refreshed {0} {0|value|values}", "已刷新 {0} 个值"},
	"cure.part.ended":       {"ended {0} {0|key|keys} whose row is gone or cannot be cached", "已删除 {0} 个数据行不存在或无法缓存的键"},
	"cure.wait.key":         {"Waiting for the application to fill {0}", "等待应用回填 {0}"},
	"cure.wait.rebuilds":    {"{0}; waiting for the last rebuilds", "{0}；等待最后的重建结束"},
	"cure.proof.never-back": {"{0} did not come back within {1}, and a hold creates no key; warm it first", "{0} 在 {1} 内没有被回填，而续期不会创建键；请先预热"},
	"cure.proof.hold-over":  {"the refreshing has run its time, and the keys now expire as usual", "刷新已到期，这些键将照常过期"},

	"cure.no.deleted":      {"the key keeps being deleted, which a longer TTL does not prevent", "该键反复被删除，延长 TTL 无济于事"},
	"cure.no.marker":       {"{0} holds a null marker, whose short TTL is what lets a new row appear", "{0} 是空值标记，正是它较短的 TTL 让新行得以出现"},
	"cure.no.own-deadline": {"a hold would have no effect: the value of {0} carries its own deadline, and the application rebuilds it then, whatever the TTL; only the code fix helps", "延期不会有效果：{0} 的值自带截止时间，无论 TTL 多长，应用到时都会重建；只有修改代码才有用"},
	"cure.no.held":         {"{0} {0|is|are} held already", "{0} 已经续期过"},
	"cure.no.no-ttl":       {"{0} {0|has|have} no TTL, so there is nothing to extend", "{0} 没有 TTL，无需续期"},
	"cure.no.top":          {"top picks only from a [[cache]] family or a finding, since the hottest keys are often locks and limits; add an entry, or name the keys", "top 只从 [[cache]] 键族或诊断结果中挑选，因为最热的键往往是锁和限流计数；请添加配置，或直接指定键"},
	"cure.no.top-none":     {"the configured families have no live key", "已配置的键族中没有现存的键"},
})
