lines = LOAD '$INPUT' AS (line:chararray);
sizes = FOREACH lines GENERATE line, SIZE(line);
STORE sizes INTO '$OUTPUT' USING PigStorage(':');
