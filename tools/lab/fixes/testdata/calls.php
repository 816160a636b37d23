<?php

// Calls a macro in each way that Cache::remember allows, and throws if it differs.

declare(strict_types=1);

use Illuminate\Support\Facades\Cache;

return function (string $macro): bool {
    $ttls = [
        'seconds' => 600,
        'text' => '600',
        'interval' => new DateInterval('PT10M'),
        'date' => new DateTimeImmutable('+10 minutes'),
        'closure' => fn (): int => 600,
        'forever' => null,
    ];
    $store = Cache::getStore();
    foreach ($ttls as $key => $ttl) {
        // A breaker refuses what comes too fast.
        $first = retry(20, fn (): mixed => Cache::$macro($key, $ttl, fn (): bool => false), 100);
        $second = Cache::$macro($key, $ttl, fn (): string => 'rebuilt');
        $left = $store->connection()->ttl($store->getPrefix() . $key);
        $rightTtl = $ttl === null ? $left === -1 : $left > 500 && $left <= 1200;
        if ($first !== false || $second !== false || !$rightTtl) {
            throw new LogicException("$key gave " . json_encode([$first, $second, $left]));
        }
    }
    retry(20, fn (): mixed => Cache::$macro('absent', 600, fn (): mixed => null), 100);
    throw_if(Cache::get('absent') !== null, LogicException::class, 'other code takes an absence for a row');
    Cache::forget('absent');
    return retry(20, fn (): bool => Cache::$macro('absent', 600, fn (): bool => true), 100);
};
