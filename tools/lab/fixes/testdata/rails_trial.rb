# frozen_string_literal: true

# Brings a fault on Rails's Redis cache store, and prints whether it holds. The arguments are Redis's port and the fix.
require 'active_support'
require 'active_support/core_ext'

module Rails
  def self.cache = @cache ||= ActiveSupport::Cache.lookup_store(:redis_cache_store, url: "redis://127.0.0.1:#{ARGV[0]}")
end

Dir['config/initializers/*.rb'].each { |file| load file }
CACHE = defined?(Cached) ? Cached : Rails.cache
REDIS = Rails.cache.redis
REDIS.flushall

# Counts the rebuilds for requests that come 10 ms apart, each with the local cache that Rails gives it.
def rebuilds(key)
  count = Concurrent::AtomicFixnum.new
  requests = Array.new(24) do
    sleep 0.01
    Thread.new do
      Rails.cache.with_local_cache { CACHE.fetch(key, expires_in: 1.hour) { count.increment && sleep(1) && 'row' } }
    end
  end
  raise 'a request got no row' unless requests.map(&:value).all?('row')

  count.value
end

# The fix takes all that Rails.cache.fetch does.
raise 'no expires_in' unless CACHE.fetch('forever') { |name| name } == 'forever' && REDIS.ttl('forever') == -1
raise 'nil' unless CACHE.fetch(%w[a b], expires_in: nil) { false } == false && REDIS.ttl('a/b') == -1
raise 'force' unless CACHE.fetch('forever', force: true) { 2 } == 2
raise 'namespace' unless CACHE.fetch('forever', namespace: 'n', expires_in: 1.hour) { 3 } == 3 && REDIS.ttl('n:forever') > 60

case ARGV[1]
when 'lock'
  puts rebuilds('hot') != 1
when 'logical'
  CACHE.fetch('hot', expires_in: 0.1) { 'row' }
  sleep 0.2
  puts rebuilds('hot') > 12 # it is no lock, so a few may rebuild
when 'null'
  CACHE.fetch('absent', expires_in: 1.hour) { nil }
  CACHE.fetch('absent', expires_in: 1.hour) { raise 'the absence was not cached' }
  puts REDIS.ttl('absent') > 60
when 'jitter'
  ttls = Array.new(100) { |id| CACHE.fetch(id, expires_in: 1.hour) { 'row' } && REDIS.ttl(id) }
  raise "the TTLs are #{ttls}" unless ttls.all?(3540..3960)

  puts ttls.max - ttls.min < 180
end
