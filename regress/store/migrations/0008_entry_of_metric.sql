-- Two entries of pawl.yml may measure one case, as when one times it and the other counts it.

ALTER TABLE pawl.measurements
  ADD COLUMN suite text;  -- The entry that gave the value. It is NULL where that is the result's own.
