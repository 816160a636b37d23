<?php

// Serves products through Laravel's cache and Eloquent, with the settings of a new Laravel project.

declare(strict_types=1);

use Illuminate\Cache\CacheServiceProvider;
use Illuminate\Config\Repository;
use Illuminate\Database\DatabaseServiceProvider;
use Illuminate\Foundation\Application;
use Illuminate\Http\Request;
use Illuminate\Redis\RedisServiceProvider;
use Illuminate\Support\Facades\Facade;
use Lab\Catalogue;
use Lab\Layout;

require 'Illuminate/autoload.php';
require __DIR__ . '/Product.php';
require __DIR__ . '/Catalogue.php';
require __DIR__ . '/Layout.php';

$mysql = [
    'driver' => 'mysql',
    'host' => '127.0.0.1',
    'port' => getenv('LAB_DB_PORT'),
    'username' => getenv('LAB_DB_USER'),
    'password' => getenv('LAB_DB_PASSWORD'),
    'database' => getenv('LAB_DB_NAME'),
    'charset' => 'utf8mb4',
];
$app = new Application(__DIR__);
$app->instance('config', new Repository([
    'database' => [
        'default' => 'mysql',
        'connections' => [
            'mysql' => $mysql,
            'unprepared' => $mysql + ['options' => [PDO::ATTR_EMULATE_PREPARES => true]],
        ],
        'redis' => [
            'client' => 'phpredis',
            'options' => ['prefix' => getenv('LAB_PREFIX') . '_database_'],
            'cache' => ['host' => '127.0.0.1', 'port' => getenv('LAB_REDIS_PORT'), 'read_timeout' => 0.3],
        ],
    ],
    'cache' => [
        'default' => 'redis',
        'prefix' => getenv('LAB_PREFIX') . '_cache',
        'stores' => ['redis' => ['driver' => 'redis', 'connection' => 'cache']],
    ],
]));
Facade::setFacadeApplication($app);
$app->register(DatabaseServiceProvider::class);
$app->register(RedisServiceProvider::class);
$app->register(CacheServiceProvider::class);
$app->boot();

$request = Request::capture();
$catalogue = new Catalogue((int) $request->query('ttl', getenv('LAB_TTL')));
$layout = new Layout();
$name = (string) $request->segment(2);
try {
    $page = match ($request->segment(1)) {
        'products' => $catalogue->product((int) $name),
        'trending' => $catalogue->trending(),
        'panels' => $layout->panel($name, (string) $request->segment(3), (string) $request->segment(4)),
        'fragments' => $layout->fragment($name, (string) $request->segment(3), (string) $request->segment(4)),
        'next-version' => $layout->nextVersion(),
        'notices' => $layout->notices(),
        'account' => $catalogue->signedIn((int) $name),
        'store' => $catalogue->rewritten($name),
        'stamped' => $catalogue->stamped((int) $name),
        'flush-tag' => $catalogue->flushTag(),
        'move-stamp' => $catalogue->moveStamp(),
        default => null,
    };
    http_response_code($page === null ? 404 : 200);
    echo json_encode($page);
} catch (Throwable $failure) {
    http_response_code(500);
    echo $failure->getMessage();
}
