<?php

declare(strict_types=1);

namespace Lab;

use Illuminate\Support\Collection;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\DB;

/** The parts that every page has. Their keys have no id. */
final class Layout
{
    private const TTL = 6 * 3600;
    private const VERSION = 'layout_version';

    public function panel(string $table, string $zone, string $key): Collection
    {
        return Cache::remember($key, self::TTL, fn (): Collection => DB::table($table)->where('zone', $zone)->get());
    }

    /** An entry carries the layout's version, and is rebuilt when that has moved, as in Rails. */
    public function fragment(string $table, string $zone, string $key): Collection
    {
        $version = (int) Cache::rememberForever(self::VERSION, fn (): int => 0);
        $entry = Cache::get($key);
        if ($entry === null || $entry['version'] !== $version) {
            $entry = ['version' => $version, 'rows' => DB::table($table)->where('zone', $zone)->get()];
            Cache::put($key, $entry, self::TTL);
        }
        return $entry['rows'];
    }

    public function nextVersion(): int
    {
        return (int) Cache::increment(self::VERSION);
    }

    /** These are never cached. */
    public function notices(): Collection
    {
        return DB::table('notices')->where('level', '>=', 1)->get();
    }
}
