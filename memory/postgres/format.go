package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/internal/terms"
)

// migrations[n] takes a database from format n to format n+1. Released ones never change.
var migrations = [...]string{`
	CREATE TABLE craik_projects (name text COLLATE "C" PRIMARY KEY, seq bigint NOT NULL);
	CREATE TABLE craik_keys (project text COLLATE "C" PRIMARY KEY, private text NOT NULL, public text NOT NULL);

	CREATE TABLE craik_records (
		project text COLLATE "C" NOT NULL, seq bigint NOT NULL,
		schema text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, version integer NOT NULL, latest boolean NOT NULL,
		task text COLLATE "C", run text COLLATE "C", key bytea, state text COLLATE "C", body bytea, batch bigint NOT NULL,
		PRIMARY KEY (project, schema, id, version)
	);
	-- The condition is always true. It keeps a planner that has no statistics yet from
	-- using this index for queries that do not repeat it.
	CREATE INDEX craik_by_seq ON craik_records (project, seq) WHERE seq > 0;
	CREATE INDEX craik_by_schema ON craik_records (project, schema, seq) WHERE latest;
	CREATE INDEX craik_by_task ON craik_records (project, task, schema, seq) WHERE task IS NOT NULL;
	CREATE INDEX craik_by_run ON craik_records (project, run, schema, seq) WHERE run IS NOT NULL;
	CREATE INDEX craik_by_key ON craik_records (project, schema, sha256(key), seq) WHERE key IS NOT NULL;
	CREATE INDEX craik_by_state ON craik_records (project, schema, state, seq) WHERE state IS NOT NULL;

	CREATE TABLE craik_facts (
		project text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, number bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
		version integer NOT NULL, terms text[] COLLATE "C" NOT NULL, body bytea,
		PRIMARY KEY (project, id)
	);
	CREATE INDEX craik_by_term ON craik_facts USING gin (terms);

	-- It returns the place in the arrays of a record that it refuses, or else 0. The
	-- purges come first. The project's row is locked until the commit, so seq is in
	-- the order of commits. A token that is there already marks a repeated batch.
	CREATE FUNCTION craik_append(
		_project text, _token bigint, _schemas text[], _ids text[], _versions integer[],
		_tasks text[], _runs text[], _keys bytea[], _states text[], _bodies bytea[], _purges integer
	) RETURNS integer LANGUAGE plpgsql AS $$
	DECLARE
		_seq bigint;
		_latest integer;
	BEGIN
		INSERT INTO craik_projects VALUES (_project, 0) ON CONFLICT DO NOTHING;
		SELECT seq INTO _seq FROM craik_projects WHERE name = _project FOR UPDATE;
		FOR i IN REVERSE cardinality(_ids) .. 1 LOOP
			SELECT coalesce(max(version), 0) INTO _latest FROM craik_records WHERE project = _project AND schema = _schemas[i] AND id = _ids[i];
			IF i <= _purges AND _versions[i] NOT BETWEEN 1 AND _latest THEN
				RETURN i;
			ELSIF i > _purges AND _versions[i] <> _latest + 1 THEN
				PERFORM FROM craik_records WHERE project = _project AND schema = _schemas[i] AND id = _ids[i] AND version = _versions[i] AND batch = _token;
				RETURN CASE WHEN FOUND THEN 0 ELSE i END;
			END IF;
		END LOOP;
		FOR i IN 1 .. cardinality(_ids) LOOP
			IF i <= _purges THEN
				UPDATE craik_records SET key = nullif(_keys[i], ''), body = _bodies[i]
					WHERE project = _project AND schema = _schemas[i] AND id = _ids[i] AND version = _versions[i];
				CONTINUE;
			END IF;
			UPDATE craik_records SET latest = false WHERE project = _project AND schema = _schemas[i] AND id = _ids[i] AND version = _versions[i] - 1;
			INSERT INTO craik_records VALUES (_project, _seq + i, _schemas[i], _ids[i], _versions[i], true,
				nullif(_tasks[i], ''), nullif(_runs[i], ''), nullif(_keys[i], ''), nullif(_states[i], ''), _bodies[i], _token);
		END LOOP;
		UPDATE craik_projects SET seq = _seq + cardinality(_ids) WHERE name = _project;
		RETURN 0;
	END $$;
`, `
	-- The tables stay as they are, and indexFiles adds to the facts' terms.
	-- A program that knows only format 1 would break the
	-- chain of leaves that seal records, and misread control data that holds a secret.
	SELECT 1;
`, `
	-- Every run and question was once open, so an index of all versions grows with history.
	DROP INDEX craik_by_state;
	CREATE INDEX craik_by_state ON craik_records (project, schema, state, seq) WHERE latest AND state IS NOT NULL;
`, `
	-- It takes the place of craik_append, for batches with several versions of a record:
	-- _first and _last mark each record's ends. A worker that is still running keeps the old one.
	CREATE OR REPLACE FUNCTION craik_store(
		_project text, _token bigint, _schemas text[], _ids text[], _versions integer[],
		_tasks text[], _runs text[], _keys bytea[], _states text[], _bodies bytea[], _purges integer, _first boolean[], _last boolean[]
	) RETURNS integer LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
	DECLARE
		_seq bigint;
		_refused integer;
		_superseded tid[];
	BEGIN
		-- The row's lock keeps the order. This one is the queue for it, which a turn joins too.
		PERFORM pg_advisory_xact_lock('craik_projects'::regclass::oid::integer, hashtext(_project));
		INSERT INTO craik_projects AS p VALUES (_project, cardinality(_ids))
			ON CONFLICT (name) DO UPDATE SET seq = p.seq + excluded.seq RETURNING seq - cardinality(_ids) INTO _seq;
		SELECT max(i) FILTER (WHERE CASE WHEN first THEN v <> coalesce(version, 0) + 1 ELSE v NOT BETWEEN 1 AND coalesce(version, 0) END),
				array_agg(place) FILTER (WHERE first AND place IS NOT NULL) INTO _refused, _superseded
			FROM unnest(_schemas, _ids, _versions, _first) WITH ORDINALITY AS given (s, d, v, first, i)
			LEFT JOIN LATERAL (SELECT ctid AS place, version FROM craik_records
				WHERE project = _project AND schema = s AND id = d ORDER BY version DESC LIMIT 1) AS stored ON true
			WHERE first OR i <= _purges;
		IF _refused IS NOT NULL THEN
			PERFORM FROM craik_records WHERE project = _project AND schema = _schemas[_refused] AND id = _ids[_refused] AND version = _versions[_refused] AND batch = _token;
			RETURN CASE WHEN FOUND THEN 0 ELSE _refused END;
		END IF;
		UPDATE craik_records SET latest = false WHERE ctid = ANY(_superseded);
		FOR i IN 1 .. _purges LOOP
			UPDATE craik_records SET key = nullif(_keys[i], ''), body = _bodies[i]
				WHERE project = _project AND schema = _schemas[i] AND id = _ids[i] AND version = _versions[i];
		END LOOP;
		INSERT INTO craik_records SELECT _project, _seq + i, s, d, v, last, nullif(t, ''), nullif(r, ''), nullif(k, ''), nullif(st, ''), b, _token
			FROM unnest(_schemas, _ids, _versions, _last, _tasks, _runs, _keys, _states, _bodies) WITH ORDINALITY AS given (s, d, v, last, t, r, k, st, b, i)
			WHERE i > _purges;
		RETURN 0;
	END $$;
`}

// upgradeLock is "CRAK" as a number.
const upgradeLock = 0x4352414b

// upgrade brings the database to the current format, all at once or not at all.
func (s *Store) upgrade(ctx context.Context) error {
	// A worker that finds the format current takes no lock, and needs no right to create.
	var format int
	err := s.read(ctx, func(rows pgx.Rows) (err error) {
		format, err = pgx.CollectOneRow(rows, pgx.RowTo[int])
		return err
	}, "SELECT version FROM craik_format")
	if err == nil && format == len(migrations) {
		return nil
	} else if err != nil && (isTransient(err) || errors.Is(err, errPooled)) {
		return err
	}
	return s.transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", upgradeLock); err != nil {
			return err
		}
		// Opening a table has the session forget that it found no craik_format before the wait.
		if _, err := tx.Exec(ctx, "SELECT FROM pg_catalog.pg_class LIMIT 0; CREATE TABLE IF NOT EXISTS craik_format AS SELECT 0 AS version"); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, "SELECT version FROM craik_format").Scan(&format); err != nil {
			return err
		}
		if format < 0 || format > len(migrations) {
			return fmt.Errorf("the database has format %d, and this version of Craik reads formats up to %d; upgrade Craik to use it", format, len(migrations))
		}
		for _, migration := range migrations[format:] {
			if _, err := tx.Exec(ctx, migration); err != nil {
				return err
			}
		}
		if format == 1 {
			if err := indexFiles(ctx, tx); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, "UPDATE craik_format SET version = $1", len(migrations))
		return err
	}, beginWrite, beDurable)
}

// indexFiles gives the facts of format 1 the terms for the files that they cite.
func indexFiles(ctx context.Context, tx pgx.Tx) error {
	for number := int64(0); ; {
		var body []byte
		var batch pgx.Batch
		rows, _ := tx.Query(ctx, "SELECT number, body FROM craik_facts WHERE number > $1 AND body IS NOT NULL ORDER BY number LIMIT 500 FOR UPDATE", number)
		read, err := pgx.ForEachRow(rows, []any{&number, &body}, func() error {
			// A search that finds a damaged fact reports it.
			if fact := (memory.Fact{}); json.Unmarshal(body, &fact) == nil {
				batch.Queue("UPDATE craik_facts SET terms = $1 WHERE number = $2", append([]string{}, terms.Of(fact)...), number)
			}
			return nil
		})
		if err != nil || read.RowsAffected() == 0 {
			return err
		}
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
	}
}
