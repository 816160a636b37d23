// Serves products through TypeORM's query cache, whose keys are the statements themselves.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { DataSource, EntitySchema } from "typeorm";

interface Product {
  id: number;
  name: string;
  price: number;
  score: number;
}

const panelTTL = 6 * 3600 * 1000;

function setting(name: string): string {
  const value = process.env[`LAB_${name}`];
  if (value === undefined) throw new Error(`LAB_${name} is not set`);
  return value;
}

// The entity's name is the alias in each statement, and so a part of each key.
// eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- TypeORM declares these options as a class, and documents a literal.
const product = new EntitySchema<Product>({
  name: `${setting("PREFIX")}Product`,
  tableName: "products",
  columns: {
    id: { type: Number, primary: true },
    name: { type: String },
    price: { type: Number },
    score: { type: "double" },
  },
});

const source = await new DataSource({
  type: "mysql",
  host: "127.0.0.1",
  port: Number(setting("DB_PORT")),
  username: setting("DB_USER"),
  password: setting("DB_PASSWORD"),
  database: setting("DB_NAME"),
  poolSize: Number(setting("WORKERS")),
  // MySQL 8 asks for this of a connection without TLS. The server is on this machine.
  extra: { allowPublicKeyRetrieval: true },
  entities: [product],
  cache: {
    type: "ioredis",
    ignoreErrors: true,
    options: {
      host: "127.0.0.1",
      port: Number(setting("REDIS_PORT")),
      commandTimeout: 300,
      enableOfflineQueue: false,
      retryStrategy: (): number => 200,
    },
  },
}).initialize();

// layout reads the parts that every page has. A panel's key has no id, and the notices are never cached.
function layout(path: string): Promise<unknown[]> | undefined {
  const select = source.createQueryBuilder().select(["id", "zone", "score"]);
  if (path === "/notices") return select.from("notices", "notice").where("level >= 1").getRawMany<unknown>();
  const [, table, zone, key] = /^\/panels\/(\w+)\/(\w+)\/(.+)$/.exec(path) ?? [];
  if (!table || !key) return undefined;
  return select.from(table, "panel").where("zone = :zone", { zone }).cache(key, panelTTL).getRawMany<unknown>();
}

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const url = new URL(request.url ?? "/", "http://127.0.0.1");
  const id = /^\/products\/(\d+)$/.exec(url.pathname)?.[1];
  const ttl = Number(url.searchParams.get("ttl") ?? setting("TTL"));
  const found = id
    ? await source.getRepository(product).findOne({ where: { id: Number(id) }, cache: ttl * 1000 })
    : await layout(url.pathname);
  response.writeHead(found ? 200 : 404).end(JSON.stringify(found));
}

createServer((request, response) => {
  serve(request, response).catch((error: unknown) => response.writeHead(500).end(String(error)));
}).listen(Number(setting("PORT")), "127.0.0.1");
