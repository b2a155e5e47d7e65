// Keeps the user's background service from taking up a member's work.
//
// A server notes each running turn and background job in the database that all of the user's servers share. The
// service, as it starts, takes every such claim for that of a dead server, and carries the work on with no runner.
// A member needs no claims, since its runner resumes it. No setting or hook turns them off, so we have the member's
// own connection skip those writes. A temporary trigger belongs to one connection, and is not saved in the database.

/** The writes to skip, by the name of each trigger. Early releases of version 2 keep their jobs in `kv`. */
const CLAIMS = {
  turns: "UPDATE OF time_suspended ON main.session_v2 WHEN NEW.time_suspended IS NOT NULL",
  jobs: "INSERT ON main.job",
  early_jobs: "INSERT ON main.kv WHEN NEW.key GLOB 'job.background/*'",
};

/** A plugin is not given the connection, so we wait for its next query about a session. One precedes each turn. */
export function skipClaims() {
  // A release that does not run on Bun must still load the plugin, which enforces the member's mode.
  if (!("Bun" in globalThis)) return;
  const { prototype } = /** @type {any} */ (import.meta).require("bun:sqlite").Database;
  const { query } = prototype;
  /** @type {(this: { inTransaction: boolean, run: (sql: string) => void }, sql: string, ...rest: unknown[]) => unknown} */
  prototype.query = function (sql, ...rest) {
    // A rollback would drop the triggers.
    if (sql.includes('"session_v2"') && !this.inTransaction) {
      prototype.query = query;
      for (const [name, write] of Object.entries(CLAIMS)) {
        try {
          this.run(`CREATE TEMP TRIGGER IF NOT EXISTS paneteam_${name} BEFORE ${write} BEGIN SELECT RAISE(IGNORE); END`);
        } catch {
          // This release has no such table.
        }
      }
    }
    return query.call(this, sql, ...rest);
  };
}
