// Runs calls to the node-postgres recipes, all at once: node node_clients.mjs CONNECTION CALLS, both as JSON.
import pg from "pg";
import * as recipes from "../../docs/recipes/node_postgres.mjs";

const [connection, calls] = process.argv.slice(2).map((argument) => JSON.parse(argument));
const pool = new pg.Pool(connection);
const functions = {
  ...recipes,
  query: async (pool, sql) => (await pool.query(sql)).rows[0],
  catchInRetryLoop: (pool, sql) => recipes.serializable(pool, (client) => client.query(sql).catch(() => "caught")),
  deadJobsBesideIdleReader: (pool) =>
    recipes.transaction(pool, async (reader) => {
      await reader.query("SELECT balance FROM accounts WHERE id = $1", [1]);
      await pool.query("DELETE FROM jobs; SELECT pg_stat_force_next_flush()");
      await pool.query("VACUUM jobs");
      const { rows } = await pool.query("SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'jobs'");
      return rows[0].n_dead_tup;
    }),
};

async function run([name, ...values]) {
  const camelCase = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  try {
    const result = await functions[camelCase](pool, ...values);
    return result && typeof result === "object" ? Object.values(result) : result;
  } catch (error) {
    return `error ${error.code ?? error.message}`;
  }
}

const results = await Promise.all(calls.map(run));
const open = await pool.query(
  "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = '' AND state ~ '^idle in'",
);
if (pool.idleCount !== pool.totalCount || open.rowCount) throw new Error("A client was left in use.");
await pool.end();
console.log(JSON.stringify(results));
