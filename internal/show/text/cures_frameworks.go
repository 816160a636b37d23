package text

// What each framework's fix rests on, and where it ends. The ids are cure.code.TARGET.KIND.
var _ = define(map[string]phrase{
	"cure.code.spring.null":    {"It stops the application at start-up if it finds sync = true or time-to-idle, with which every entry would get the TTL of one minute. The fix named lock can stand beside it.", "若发现 sync = true 或 time-to-idle，它会在启动时报错，否则所有条目都只存一分钟。它可以与 lock 方案同用。"},
	"cure.code.spring.lock":    {"Spring's own sync = true locks within one process or not at all, and its locking writer holds up a whole cache.", "Spring 自带的 sync = true 只在进程内加锁或完全不加锁，而它的加锁 writer 会挡住整个缓存。"},
	"cure.code.spring.jitter":  {"The TTL function needs Spring Data Redis 3.2, and the customizer the cache manager that Spring Boot makes.", "TTL 函数需要 Spring Data Redis 3.2，customizer 只作用于 Spring Boot 创建的缓存管理器。"},
	"cure.code.spring.timeout": {"Before Spring Framework 6.2, a method with sync = true skips the error handler, and still fails.", "在 Spring Framework 6.2 之前，sync = true 的方法不经过错误处理器。"},

	"cure.code.django.null":    {"Callers get None or DoesNotExist, as before.", "调用方和原来一样得到 None 或 DoesNotExist。"},
	"cure.code.django.lock":    {"Its get_or_set lets every request that misses run the query.", "它的 get_or_set 会让每个未命中的请求都执行查询。"},
	"cure.code.django.jitter":  {"Django itself gives each key exactly its timeout.", "Django 按给定的 timeout 原样设置。"},
	"cure.code.django.breaker": {"Each process counts for itself, without Redis.", "每个进程各自计数，不依赖 Redis。"},
	"cure.code.django.timeout": {"It needs django-redis: Django's own Redis backend cannot ignore errors. A delete that fails still raises.", "这是 django-redis 的功能，Django 自带的 Redis 后端不能忽略错误。失败的删除仍会抛出异常。"},

	"cure.code.django-pages.lock":    {"It is for @cache_page views. If a rebuild leaves no page for those who waited, they each run the view.", "适用于 @cache_page 视图。若重建没有留下等待者可用的页面，它们会各自执行视图。"},
	"cure.code.django-pages.jitter":  {"It is for @cache_page views. Browsers get the same max-age.", "适用于 @cache_page 视图。浏览器会得到相同的 max-age。"},
	"cure.code.django-pages.breaker": {"It is for @cache_page views. Each process counts for itself, without Redis.", "适用于 @cache_page 视图。每个进程各自计数，不依赖 Redis。"},
	"cure.code.django-pages.timeout": {"It needs django-redis: Django's own Redis backend cannot ignore errors.", "这是 django-redis 的功能，Django 自带的 Redis 后端不能忽略错误。"},

	"cure.code.laravel.null":    {"Other code that reads the key sees a miss, as before.", "读取该键的其他代码和原来一样看到未命中。"},
	"cure.code.laravel.lock":    {"Cache::remember takes no lock by itself; Cache::lock does. It works on tagged caches too.", "Cache::remember 本身不加锁，Cache::lock 才加锁。带标签的缓存同样适用。"},
	"cure.code.laravel.logical": {"From Laravel 11.23, Cache::flexible can take the macro's place.", "从 Laravel 11.23 起，可用 Cache::flexible 代替这个宏。"},
	"cure.code.laravel.jitter":  {"A TTL that is given as a date gets up to a tenth less instead. It works on tagged caches too.", "以日期给出的 TTL 改为随机减少至多十分之一。带标签的缓存同样适用。"},
	"cure.code.laravel.breaker": {"Redis::throttle counts in Redis, so it helps after a flush but not with Redis down.", "Redis::throttle 在 Redis 中计数，因此对清空有效，对 Redis 宕机无效。"},
	"cure.code.laravel.timeout": {"From Laravel 12.35, the failover cache driver can take the macro's place.", "从 Laravel 12.35 起，可用 failover 缓存驱动代替这个宏。"},

	"cure.code.wordpress.null":    {"It covers your own code: get_post still asks MySQL for each absent id.", "只作用于你自己的代码：get_post 对每个不存在的 ID 仍会查询 MySQL。"},
	"cure.code.wordpress.lock":    {"It covers your own code, and not the reads of WordPress itself.", "只作用于你自己的代码，不含 WordPress 自身的读取。"},
	"cure.code.wordpress.jitter":  {"It covers only the TTLs that you pass through it, since a transient may be a lock or a token.", "只作用于你传给它的 TTL，因为 transient 也可能是锁或令牌。"},
	"cure.code.wordpress.timeout": {"It needs the Redis Object Cache plugin. If one of your plugins saves changes while it shows a page, flush the cache after an outage.", "需要 Redis Object Cache 插件。若某个插件在显示页面时保存修改，请在故障恢复后清空缓存。"},

	"cure.code.rails.null":    {"Rails.cache.fetch caches nil, but for the whole expires_in, and caches nothing if the block raises.", "fetch 会缓存 nil，但时长是整个 expires_in；代码块抛出异常时则不缓存。"},
	"cure.code.rails.lock":    {"Its race_condition_ttl (the fix named logical) covers only a key that has just expired.", "它的 race_condition_ttl（logical 方案）只对刚过期的键有效。"},
	"cure.code.rails.logical": {"race_condition_ttl is no lock: requests that come at the same instant may each rebuild.", "race_condition_ttl 不是锁：同一瞬间到达的请求仍可能各自重建。"},
	"cure.code.rails.jitter":  {"Rails itself gives each key exactly its expires_in.", "Rails 按给定的 expires_in 原样设置。"},
	"cure.code.rails.timeout": {"by its source, Rails already waits 1 s for an answer, and takes a Redis that is down for a miss", "根据源码，Rails 本来就只等待应答 1 秒，并把 Redis 宕机当作未命中"},

	"cure.code.typeorm.null":    {"It caches an empty result already, but as long as any other; this shortens that.", "它本来就缓存空结果，但时长与其他结果相同；本方案将其缩短。"},
	"cure.code.typeorm.lock":    {"If the query fails, the others wait until the lease runs out.", "若查询失败，其他请求要等到租约到期。"},
	"cure.code.typeorm.jitter":  {"It applies to every cached query.", "对所有带缓存的查询生效。"},
	"cure.code.typeorm.breaker": {"Each process counts for itself, without Redis.", "每个进程各自计数，不依赖 Redis。"},
	"cure.code.typeorm.timeout": {"The timeouts are those of ioredis.", "其中的超时是 ioredis 的选项。"},

	"cure.code.go-zero.null":         {"by its source, go-zero already remembers an absent row, for a minute unless cache.WithNotFoundExpiry says otherwise", "根据源码，go-zero 本来就会缓存“该行不存在”，默认一分钟，可用 cache.WithNotFoundExpiry 修改"},
	"cure.code.go-zero.lock":         {"It shares a rebuild only within a process. This covers reads by primary key.", "它只在进程内合并重建。本方案覆盖按主键的读取。"},
	"cure.code.go-zero.singleflight": {"by its source, go-zero already lets each process rebuild a key once; the fix named lock makes that once in all", "根据源码，go-zero 本来就让每个进程只重建一次；lock 方案可做到总共只重建一次"},
	"cure.code.go-zero.jitter":       {"by its source, go-zero already moves each TTL by up to 5%, except those given to SetCacheWithExpire", "根据源码，go-zero 本来就让每个 TTL 浮动至多 5%，传给 SetCacheWithExpire 的除外"},
	"cure.code.go-zero.breaker":      {"Its TokenLimiter counts in Redis. This covers reads by primary key.", "它的 TokenLimiter 在 Redis 中计数。本方案覆盖按主键的读取。"},
	"cure.code.go-zero.timeout":      {"by its source, go-zero fails a request when Redis fails, on purpose, so that MySQL is spared", "根据源码，Redis 出错时 go-zero 有意让请求失败，以保护 MySQL"},

	"cure.code.nginx.ratelimit": {"Requests above the limit get status 429.", "超出限额的请求得到 429。"},
})
