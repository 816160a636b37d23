package text

var _ = define(map[string]phrase{
	"audit.unknown-cache.fix": {"These keys are not known to be a cache, and their TTL may be what ends a link, a code or a limit. If they do cache rows, describe them in a [[cache]] entry and run the audit again.", "无法确认这些键是缓存，其 TTL 可能用于让链接、验证码或限流到期。若它们确实缓存数据行，请在 [[cache]] 条目中描述它们，再重新检查。"},
})
