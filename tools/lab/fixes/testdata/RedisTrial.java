import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Runs the printed Java and Spring on stand-ins that reach a real Redis. Its argument is that Redis's port. */
public final class RedisTrial {
    private static final int REQUESTS = 24;
    private static final AtomicInteger READS = new AtomicInteger();
    private static final ExecutorService THREADS = Executors.newCachedThreadPool();

    public static void main(String[] args) throws Exception {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))) {
            RedisConnectionFactory redis = new Connection(socket);
            javaLock(redis);
            javaLogical(redis);
            springLock(redis);
            springNull();
            springTimeout();
        } finally {
            THREADS.shutdownNow();
        }
    }

    private static String slowRead(String id) {
        READS.incrementAndGet();
        try {
            Thread.sleep(1000);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return "row " + id;
    }

    private static void expectOneRead(Callable<Object> request) throws Exception {
        READS.set(0);
        for (Future<Object> answer : THREADS.invokeAll(Collections.nCopies(REQUESTS, request))) {
            assert answer.get().equals("row 7") : answer.get();
        }
        assert READS.get() == 1 : READS + " reads";
    }

    private static void expectThrown(Class<?> wanted, Callable<Object> call) {
        try {
            throw new AssertionError("it gave " + call.call());
        } catch (Exception e) {
            assert wanted.isInstance(e) : e;
        }
    }

    private static void javaLock(RedisConnectionFactory redis) throws Exception {
        LockedCache cache = new LockedCache(new StringRedisTemplate(redis), id -> Optional.of(slowRead(id)));
        expectOneRead(() -> cache.get("7").orElseThrow());
        redis.send("HSET", "product:8", "name", "kept");
        expectThrown(DataAccessException.class, () -> cache.get("8"));
    }

    private static void javaLogical(RedisConnectionFactory redis) throws Exception {
        LogicalExpiryCache cache = new LogicalExpiryCache(new StringRedisTemplate(redis), id -> Optional.of("new"));
        redis.send("SET", "product:9", "old", "EX", 600);
        assert cache.get("9").orElseThrow().equals("old");
        for (int looks = 0; !redis.send("GET", "product:9").equals("new"); looks++) {
            assert looks < 1000 : "no refresh";
            Thread.sleep(20);
        }
    }

    private static RebuildLock.Example cached(RedisConnectionFactory redis, RebuildLock.Example method) {
        ConcurrentMapCacheManager caches = new ConcurrentMapCacheManager();
        StaticListableBeanFactory beans = new StaticListableBeanFactory();
        beans.addBean("rebuildLock", new RebuildLock(caches, redis));
        CacheInterceptor interceptor = new CacheInterceptor();
        interceptor.setCacheOperationSources(new AnnotationCacheOperationSource(false));
        interceptor.setCacheManager(caches);
        interceptor.setBeanFactory(beans);
        interceptor.afterSingletonsInstantiated();
        ProxyFactory proxy = new ProxyFactory(method);
        proxy.addAdvice(interceptor);
        return (RebuildLock.Example) proxy.getProxy();
    }

    private static void springLock(RedisConnectionFactory redis) throws Exception {
        RebuildLock.Example products = cached(redis, RedisTrial::slowRead);
        expectOneRead(() -> products.find("7"));
        redis.send("CONFIG", "RESETSTAT");
        products.find("7");
        assert redis.send("INFO", "stats").contains("total_commands_processed:1\r") : "a hit asked for the lock";

        // Each rebuild ends only once the other has begun.
        CountDownLatch both = new CountDownLatch(2);
        RebuildLock.Example pair = cached(redis, id -> {
            both.countDown();
            try {
                return both.await(10, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        for (Future<Object> met : THREADS.<Object>invokeAll(List.of(() -> pair.find("1"), () -> pair.find("2")))) {
            assert met.get().equals(true) : "one key's lock held up another";
        }

        expectThrown(NumberFormatException.class, () -> cached(redis, Integer::valueOf).find("x"));
        assert cached(redis, id -> null).find("x") == null;
    }

    private static void springNull() {
        class Synced {
            @Cacheable(cacheNames = "product", sync = true)
            public Object find(String id) {
                return id;
            }
        }
        expectThrown(IllegalStateException.class, () -> BriefNulls.refuseSync().postProcessBeforeInitialization(new Synced(), "synced"));
        BriefNulls.refuseSync().postProcessBeforeInitialization((RebuildLock.Example) id -> id, "locked");
    }

    private static void springTimeout() {
        CacheErrorHandler handler = new MissOnError().errorHandler();
        Cache cache = new ConcurrentMapCache("product");
        cache.put("7", "old");
        handler.handleCacheGetError(new RuntimeException(), cache, "7");
        handler.handleCachePutError(new RuntimeException(), cache, "7", "filled");
        assert cache.get("7") != null : "a fill that failed waited for Redis once more";
        handler.handleCachePutError(new RuntimeException(), cache, "7", "updated");
        assert cache.get("7") == null : "an update that failed left the old value";
    }

    /** Enough of Redis's protocol for ASCII, and for replies of one value. */
    private static final class Connection implements RedisConnectionFactory {
        private final Socket socket;
        private final BufferedReader replies;

        Connection(Socket socket) throws IOException {
            this.socket = socket;
            replies = new BufferedReader(new InputStreamReader(socket.getInputStream()));
        }

        @Override
        public synchronized String send(Object... command) {
            StringBuilder request = new StringBuilder("*" + command.length + "\r\n");
            for (Object word : command) {
                request.append("$" + word.toString().length() + "\r\n" + word + "\r\n");
            }
            try {
                socket.getOutputStream().write(request.toString().getBytes());
                String line = replies.readLine();
                return switch (line.charAt(0)) {
                    case '-' -> throw new InvalidDataAccessApiUsageException(line.substring(1));
                    case '$' -> line.equals("$-1") ? null : bulk(Integer.parseInt(line.substring(1)));
                    default -> line.substring(1);
                };
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private String bulk(int length) throws IOException {
            StringBuilder text = new StringBuilder();
            while (text.length() < length) {
                text.append((char) replies.read());
            }
            replies.readLine();
            return text.toString();
        }
    }
}
