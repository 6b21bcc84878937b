// The recipes for node-postgres. `pool` is a pg.Pool.

// --8<-- [start:set-up]
import { setTimeout as sleep } from "node:timers/promises";

// pool.query() may pick another connection each time,
// so a transaction checks out one client and keeps it.
export async function transaction(pool, work) {
  const client = await pool.connect();
  let broken = false;
  const markBroken = () => {
    broken = true;
  };
  client.on("error", markBroken);
  try {
    await client.query("BEGIN");
    const result = await work(client);
    // If `work` caught a database error, COMMIT rolls back and reports no error.
    const { command } = await client.query("COMMIT");
    if (command !== "COMMIT") throw new Error("The transaction was rolled back.");
    return result;
  } catch (error) {
    await client.query("ROLLBACK").catch(markBroken);
    throw error;
  } finally {
    client.off("error", markBroken);
    client.release(broken); // the pool drops a broken one
  }
}
// --8<-- [end:set-up]

// --8<-- [start:debit-unsafe]
export function debitUnsafe(pool, id, cents) {
  return transaction(pool, async (client) => {
    // No lock: another debit can read the same balance.
    const read = "SELECT balance FROM accounts WHERE id = $1";
    const { rows } = await client.query(read, [id]);
    const left = BigInt(rows[0].balance) - BigInt(cents);
    if (left < 0n) return "insufficient";
    const write = "UPDATE accounts SET balance = $2 WHERE id = $1";
    await client.query(write, [id, left]);
    return "done";
  });
}
// --8<-- [end:debit-unsafe]

// --8<-- [start:debit]
export async function debit(pool, id, cents) {
  try {
    return await transaction(pool, async (client) => {
      await client.query("SET LOCAL lock_timeout = '2s'");
      const read = "SELECT balance FROM accounts WHERE id = $1 FOR NO KEY UPDATE";
      const { rows } = await client.query(read, [id]);
      // bigint and numeric arrive as strings.
      const left = BigInt(rows[0].balance) - BigInt(cents);
      if (left < 0n) return "insufficient";
      const write = "UPDATE accounts SET balance = $2 WHERE id = $1";
      await client.query(write, [id, left]);
      return "done";
    });
  } catch (error) {
    if (error.code === "55P03") return "busy"; // lock_not_available
    throw error;
  }
}
// --8<-- [end:debit]

// --8<-- [start:claim]
export async function claimJob(pool) {
  // One statement is its own transaction, so any connection will do.
  const { rows } = await pool.query(`
    UPDATE jobs
    SET state = 'running', claimed_at = now(), attempts = attempts + 1
    WHERE id = (
      SELECT id FROM jobs WHERE state = 'ready'
      ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING id, payload, attempts`);
  return rows[0] ?? null;
}

export async function finishJob(pool, id, attempts) {
  const { rowCount } = await pool.query(
    `UPDATE jobs SET state = 'done'
     WHERE id = $1 AND state = 'running' AND attempts = $2`,
    [id, attempts],
  );
  return rowCount === 1;
}
// --8<-- [end:claim]

// --8<-- [start:version]
export async function saveDocument(pool, id, versionRead, body) {
  const { rowCount } = await pool.query(
    `UPDATE documents SET body = $3, version = version + 1
     WHERE id = $1 AND version = $2`,
    [id, versionRead, body],
  );
  return rowCount === 1;
}
// --8<-- [end:version]

// --8<-- [start:retry]
// serialization_failure and deadlock_detected
const RETRYABLE = ["40001", "40P01"];

export async function serializable(pool, work, attempts = 5) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await transaction(pool, async (client) => {
        await client.query("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE");
        return work(client);
      });
    } catch (error) {
      if (!RETRYABLE.includes(error.code) || attempt >= attempts) throw error;
      await sleep(Math.random() * 10 * 2 ** attempt);
    }
  }
}

export function debitWithRetry(pool, id, cents) {
  return serializable(pool, async (client) => {
    const read = "SELECT balance FROM accounts WHERE id = $1";
    const { rows } = await client.query(read, [id]);
    const left = BigInt(rows[0].balance) - BigInt(cents);
    if (left < 0n) return "insufficient";
    const write = "UPDATE accounts SET balance = $2 WHERE id = $1";
    await client.query(write, [id, left]);
    return "done";
  });
}
// --8<-- [end:retry]
