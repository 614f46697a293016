-- What a worker declares about a metric. The columns are in measurements and not in series, because a
-- declaration may change and a role that records runs may not update. A NULL here takes no room in a row.

ALTER TABLE pawl.measurements
  ADD COLUMN tolerance double precision,  -- The default: a fraction, or decibels for a metric in dB.
  ADD COLUMN derived boolean;  -- True or NULL.

-- Runs from before this schema were judged by these two names. The test spares other stores a scan.
DO $$ BEGIN
  IF EXISTS (SELECT FROM pawl.series WHERE metric IN ('perplexity', 'perplexity_change')) THEN
    UPDATE pawl.measurements SET tolerance = 0.01, better = coalesce(better, 'lower')
    WHERE series_id IN (SELECT id FROM pawl.series WHERE metric = 'perplexity');

    UPDATE pawl.measurements SET derived = true
    WHERE series_id IN (SELECT own.id FROM pawl.series AS own JOIN pawl.series AS other USING (case_id, hardware_id)
                        WHERE own.metric = 'perplexity_change' AND other.metric = 'perplexity');
  END IF;
END $$;
