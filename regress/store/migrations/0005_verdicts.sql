-- What `pawl ci` proved of a run on a built base. It is a table and not a column, because a role that records
-- runs may not update them.

CREATE TABLE pawl.verdicts (
  run_id integer PRIMARY KEY REFERENCES pawl.runs ON DELETE CASCADE,
  document text NOT NULL  -- A verdict file, from before expectations and accepted regressions were applied.
);

-- Every role that reads or records runs may do the same here.
DO $$ DECLARE granted record; BEGIN
  FOR granted IN
    SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
    FROM pg_class, aclexplode(relacl)
    WHERE oid = 'pawl.runs'::regclass AND privilege_type IN ('SELECT', 'INSERT', 'DELETE')
  LOOP
    EXECUTE format('GRANT %s ON pawl.verdicts TO %s', granted.privilege_type, granted.role);
  END LOOP;
END $$;

-- A pawl refuses any schema that is newer than it knows, so the version alone decides.
ALTER TABLE pawl.schema_version DROP COLUMN oldest_usable;
