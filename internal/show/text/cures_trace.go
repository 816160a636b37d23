package text

// The cure that switches miss events on.
var _ = define(map[string]phrase{
	"cure.trace.label":             {"trace misses", "追踪未命中"},
	"cure.trace.help":              {"Switch on Redis's miss events, which name the missed keys", "开启 Redis 的未命中事件，以得知哪些键未命中"},
	"cure.trace.title":             {"Switch on miss events", "开启未命中事件"},
	"cure.trace.step":              {"Adds what is lacking of E, m, x and e to notify-keyspace-events on {0} of {1} {1|node|nodes}, and keeps every flag that is set.", "在 {1} 个节点中的 {0} 个上，为 notify-keyspace-events 补上 E、m、x、e 中缺少的标志，已有标志全部保留。"},
	"cure.trace.alone":             {"No other subscriber would receive anything new.", "没有其他订阅者会因此收到新的事件。"},
	"cure.trace.back":              {"undo takes back the flags that this added, and no others.", "undo 只撤回本次添加的标志。"},
	"cure.trace.events":            {"the events {0}", "事件 {0}"},
	"cure.trace.events-of-classes": {"{0}, and on the keyevent channels every event of the classes {1}", "{0}，以及 keyevent 频道上 {1} 类别的全部事件"},
	"cure.trace.events-by-key":     {"{0}; since K is on, the added classes come on each key's own channel too", "{0}；由于 K 已开启，新增类别也会发布到各键自己的频道"},
	"cure.undo.trace":              {"Takes the flags that trace added out of notify-keyspace-events on {0} {0|node|nodes}. Any other flag stays.", "在 {0} 个节点上从 notify-keyspace-events 中去掉 trace 添加的标志，其他标志保留。"},
	"cure.cmd.notify":              {"CONFIG SET notify-keyspace-events {0}   (on {1}, if it is still {2})", "CONFIG SET notify-keyspace-events {0}   （在 {1} 上，仅当仍为 {2}）"},
	"cure.cmd.rewrite":             {"CONFIG REWRITE   (on {0}, whose file Sentinel may have saved the flags in)", "CONFIG REWRITE   （在 {0} 上，Sentinel 可能已把这些标志存入其配置文件）"},

	"cure.field.hidden":              {"flags hidden beside A", "A 之外未显示的标志"},
	"cure.field.despite-subscribers": {"despite other subscribers", "不顾其他订阅者"},
	"cure.flag.hidden":               {"for trace: which `FLAGS` of n, o and c are on beside A, where Redis does not show them; or none", "用于 trace：n、o、c 中与 A 同时开启、但 Redis 不显示的 `FLAGS`；没有则填 none"},
	"cure.flag.despite-subscribers":  {"go on though other subscribers may get the new events", "即使其他订阅者可能收到新事件也继续"},

	"cure.risk.trace":              {"Redis does a little more work for each miss, expiry and eviction.", "每次未命中、过期和淘汰都会让 Redis 多做一点工作。"},
	"cure.risk.patterns":           {"Clients of {0} subscribe to {1} {1|pattern|patterns}, which Redis does not list. One such as __keyevent@* (Spring's) would newly receive {2}.", "{0} 的客户端订阅了 {1} 个模式，Redis 不会列出它们。类似 __keyevent@*（Spring 所用）的模式将新收到{2}。"},
	"cure.risk.channels":           {"Other clients of {0} subscribe to {1}. They may newly receive {2}.", "{0} 的其他客户端订阅了 {1}，可能新收到{2}。"},
	"cure.risk.subscribers-unseen": {"The subscribers of {0} cannot be listed, and any to keyspace events would get the new ones too. To list them, run ACL SETUSER {1} +pubsub.", "无法列出 {0} 的订阅者；订阅了键空间事件的客户端也会收到新事件。要列出它们，请执行 ACL SETUSER {1} +pubsub。"},
	"cure.risk.undo-trace":         {"Any client that has come to rely on these events stops getting them.", "已依赖这些事件的客户端将不再收到它们。"},

	"cure.did.trace":        {"Changed the setting on {0} {0|node|nodes}", "已修改 {0} 个节点的设置"},
	"cure.did.trace-saved":  {"{0}. The config file of {1} may still hold the flags: take them out there, or undo again after a restart", "{0}。{1} 的配置文件中可能仍有这些标志：请在文件中去掉，或在重启后再次撤销"},
	"cure.proof.traced":     {"miss events are on", "未命中事件已开启"},
	"cure.proof.nodes-left": {"{0} {0|node|nodes} did not answer; undo again once {0|it does|they do}", "有 {0} 个节点未响应；恢复后请再次撤销"},

	"cure.no.config":             {"redis {0} does not allow CONFIG to this account; add E, m, x and e to notify-keyspace-events in the service's own settings, keeping the flags that are there, or run ACL SETUSER {1} +config|get +config|set", "redis {0} 不允许此账号使用 CONFIG；请在服务自身的设置中为 notify-keyspace-events 加上 E、m、x、e 并保留已有标志，或执行 ACL SETUSER {1} +config|get +config|set"},
	"cure.no.hidden":             {"redis {0} does not show the flags n, o and c beside A, so a change could drop them; look in its config, and set hidden to those that are on, or to none", "redis {0} 在显示 A 时不显示标志 n、o、c，修改设置可能丢失它们；请查看其配置，把 hidden 设为已开启的标志，没有则设为 none"},
	"cure.no.subscribers":        {"a subscriber may be flooded with misses and cut off. {0} To go on all the same, set despite-subscribers", "订阅者可能被未命中事件淹没并断开。{0}若仍要继续，请设置 despite-subscribers"},
	"cure.no.trace-room":         {"redis {0} has {1} free, so watching would not listen to its miss events: a burst of them could make it evict keys or refuse writes; raise maxmemory or free memory until {2} is free, and run trace again", "redis {0} 只剩 {1} 空闲内存，监控不会监听它的未命中事件：突发的事件可能导致键被淘汰或写入被拒绝；请调高 maxmemory 或释放内存，留出 {2} 空闲后再运行 trace"},
	"cure.no.trace-room-unknown": {"the INFO of redis {0} does not say how much memory is free, so watching would not listen to its miss events; --access-log can name the pages instead", "redis {0} 的 INFO 未给出空闲内存，监控不会监听它的未命中事件；可改用 --access-log 查看是哪些页面"},
	"cure.no.traced":             {"miss events are on already", "未命中事件已经开启"},
	"cure.no.untraced":           {"no node still has all the flags that it added", "已没有节点仍带有它添加的全部标志"},
	"cure.no.setting-changed":    {"redis {0} has restarted, or its notify-keyspace-events has changed since the plan; plan again", "生成计划后 redis {0} 已重启，或其 notify-keyspace-events 已改变；请重新生成计划"},
	"cure.no.setting-unknown":    {"redis {0} did not answer, and may yet change the setting; a new plan shows how it stands", "redis {0} 未响应，设置仍可能被修改；重新生成计划即可看到现状"},
})
