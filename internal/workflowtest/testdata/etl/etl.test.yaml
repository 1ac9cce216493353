properties:
  hour: 08
  Stage.Dir: 2026-01-01
files:
  /in/08/part-0: a,b
  /tmp/etl/2026-01-01/stale: x
  file:///tmp/howdah-etl/f: x
partitions:
  logs.clicks: [hour=08;region=eu, hour=08;region=us, hour=09;region=eu]
tables:
  logs.scratch:
stubs:
  count: &counted
    output: {rows: 007}
    counters: {etl: {bad: 2}}

cases:
  - name: a normal hour
    properties: {version: 1.10}
    expect:
      route: [has-input, count, split, load, publish, both, end]
      actions:
        count: {attempts: 1, command: [count.sh, 08, 1.10]}
        load/spark: {status: OK}
        alert: {status: NOT_RUN}
      present: [/out/rows-007-2]
      absent: [/tmp/etl/*, "file:///tmp/howdah-etl"]
      partitions:
        logs.clicks: [hour=09;region=eu, region=all;hour=08]
      dropped: [logs.scratch]

  - name: no input
    properties: {hour: null}
    expect:
      route: [has-input, end]

  - name: a retry starts clean
    stubs:
      count:
        - {error: 1, files: {/tmp/etl/2026-01-01/half: x}}
        - {output: {rows: 1}, counters: {etl: {bad: 0}}, files: {/tmp/etl/2026-01-01/whole: "1\n"}}
    expect:
      actions: {count: {status: OK, attempts: 2}}
      files: {/tmp/etl/2026-01-01/whole: "1\n", /out/: ""}
      absent: [/tmp/etl/2026-01-01/half]

  - name: retries run out
    stubs:
      count: {error: JA018, message: no licence}
    expect:
      status: KILLED
      message: count gave JA018
      route: [has-input, count, alert, fail]
      actions: {count: {status: ERROR, attempts: 3, message: licence}}

  - name: a guard stops an empty value
    properties: {Stage.Dir: ""}
    expect:
      status: KILLED
      actions: {count: {error: GUARD, attempts: 1}}
      present: [/tmp/etl/2026-01-01/stale]

  - name: an action of a sub-workflow fails
    stubs:
      count: *counted
      load/spark: {error: JA018}
    expect:
      status: KILLED
      route: [..., load, fail, ...]
      actions: {load: {status: ERROR}, load/tidy: {status: NOT_RUN}}

  - name: fs and sub-workflow actions are stubbed whole
    stubs:
      load:
      publish: {files: {/stubbed: "yes"}}
    expect:
      files: {/stubbed: "yes"}
      absent: [/out]
      partitions:
        logs.clicks: [hour=08;region=eu, hour=08;region=us, hour=09;region=eu]

  - name: an fs action of a sub-workflow fails
    stubs:
      load/tidy: {error: FS014}
    expect:
      status: KILLED
      actions: {load/tidy: {error: FS014}}
      present: ["file:///tmp/howdah-etl/f"]

  - name: a property is missing
    properties: {hour: ""}
    expect:
      refused: "etl/workflow.xml:5: EL_ERROR"
