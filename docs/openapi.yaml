openapi: 3.0.3
info:
  title: Howdah
  version: "1"
  description: |
    Oozie's REST API for workflows is under `/oozie`, and Howdah's additions are under `/howdah`.
    [server.md](server.md) explains credentials, rights, limits and the differences from Oozie.

    `OPTIONS` on any path gets an empty 200 and needs no credential. Any other call that is not
    described here gets a 404 with an `Error`. A reply may gain fields, which clients must ignore.

    Every call that needs a credential also takes `doAs=USER`, with which an admin acts as that user,
    and reaches only that user's jobs. A JSON body with an unknown field is refused.
    With the setting `trust-callers`, a call without a token names its user in `user.name=USER`.
security:
  - bearer: []
  - basic: []

paths:
  /oozie/versions:
    get:
      summary: List the versions of Oozie's protocol
      security: []
      responses:
        "200":
          description: The versions.
          content:
            application/json:
              schema: {type: array, items: {type: integer}}

  /oozie/{version}/jobs:
    parameters:
      - $ref: "#/components/parameters/version"
      - {name: jobtype, in: query, schema: {type: string, enum: [wf, coord, coordinator, bundle]}}
    get:
      summary: List the jobs that the caller may see, or find one by its external id
      parameters:
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/len"
        - $ref: "#/components/parameters/timezone"
        - name: external-id
          in: query
          description: >-
            Reply with the id of the newest job that has this `oozie.wf.external.id`, or an empty id.
            A user's own jobs come before those shared with them.
          schema: {type: string}
      responses:
        "200":
          description: A page of jobs, or an id.
          content:
            application/json:
              schema:
                oneOf: [$ref: "#/components/schemas/Jobs", $ref: "#/components/schemas/Schedules", $ref: "#/components/schemas/Accepted"]
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Submit a job
      parameters:
        - name: action
          in: query
          description: Without it the job waits in PREP. A dry run makes every check and no job.
          schema: {type: string, enum: [start, dryrun]}
      requestBody: {$ref: "#/components/requestBodies/Configuration"}
      responses:
        "201":
          description: The job is on disk. The id of a dry run is `OK`, or the first runs of a coordinator or a bundle, as text.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Accepted"}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Act on one page of a list
      description: Needs a filter with more than `sortby`. Jobs that the action does not apply to are passed over.
      parameters:
        - {name: action, in: query, required: true, schema: {type: string, enum: [kill, suspend, resume]}}
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/len"
        - $ref: "#/components/parameters/timezone"
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        default: {$ref: "#/components/responses/Error"}

  /oozie/{version}/job/{id}:
    parameters:
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/id"
    get:
      summary: Show a job, or with the id `JOB@NODE` one of its nodes, or with `COORDINATOR@NUMBER` one of its runs
      parameters:
        - name: show
          in: query
          description: >
            The logs are the job's history as lines: all of it, its failures and retries, or what somebody asked for.
            Secrets are masked in all of these.
          schema: {type: string, default: info, enum: [info, status, definition, log, errorlog, auditlog]}
        - {name: offset, in: query, description: "The first action to show, from 1.", schema: {type: integer}}
        - {name: len, in: query, description: "How many actions to show. Less than 1 is all of a workflow's. Of a coordinator's, less than 0 is 1000, and 0 in v2 is none.", schema: {type: integer}}
        - {name: filter, in: query, description: "A coordinator's runs by `status=` and `status!=`, joined by `;`.", allowEmptyValue: true, schema: {type: string}}
        - {name: runs, in: query, description: "A coordinator's runs by number, such as `1,4-7`.", allowEmptyValue: true, schema: {type: string}}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc]}}
        - $ref: "#/components/parameters/timezone"
      responses:
        "200":
          description: JSON for `info` and `status`, XML for `definition`, and text for the logs.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Job"
                  - $ref: "#/components/schemas/Action"
                  - $ref: "#/components/schemas/Coordinator"
                  - $ref: "#/components/schemas/Run"
                  - $ref: "#/components/schemas/Bundle"
                  - type: object
                    additionalProperties: false
                    required: [status]
                    properties:
                      status:
                        anyOf: [$ref: "#/components/schemas/ScheduleStatus", $ref: "#/components/schemas/ActionStatus", $ref: "#/components/schemas/RunStatus"]
            application/xml:
              schema: {type: string}
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Act on a job
      description: >
        An action that does not apply to the job's status is refused. A kill waits up to 5 seconds for the job to end.
        A rerun takes a configuration, in which `oozie.wf.rerun.failnodes=true` or `oozie.wf.rerun.skip.nodes` may choose
        the nodes; its other properties are laid over the job's. The actions from `change` on are for coordinators and bundles.
      parameters:
        - {name: action, in: query, required: true, schema: {type: string, enum: [start, suspend, resume, kill, rerun, change, update, ignore, coord-rerun, bundle-rerun]}}
        - {name: type, in: query, description: "How `scope` chooses the runs to kill, ignore or rerun.", schema: {type: string, enum: [action, date]}}
        - {name: scope, in: query, description: "`1,4-7`, or `2026-01-01T00:00Z::2026-01-31T00:00Z`.", schema: {type: string}}
        - {name: coord-scope, in: query, description: The coordinators of a bundle's rerun., schema: {type: string}}
        - {name: date-scope, in: query, description: The dates of a bundle's rerun., schema: {type: string}}
        - {name: value, in: query, description: "A change: `endtime=`, `pausetime=` and `concurrency=`, joined by `;`; or `status=`.", schema: {type: string}}
        - {name: refresh, in: query, schema: {type: boolean}}
        - {name: nocleanup, in: query, schema: {type: boolean}}
        - {name: failed, in: query, schema: {type: boolean}}
        - {name: dryrun, in: query, schema: {type: boolean}}
        - {name: diff, in: query, schema: {type: boolean}}
      requestBody: {$ref: "#/components/requestBodies/Configuration"}
      responses:
        "200": {description: "The action is on disk. For a coordinator or a bundle the body is a `Steered`, or after an update `{update: {diff}}`."}
        default: {$ref: "#/components/responses/Error"}

  /oozie/{version}/validate:
    parameters: [$ref: "#/components/parameters/version"]
    post:
      summary: Check a workflow's definition
      parameters:
        - name: file
          in: query
          description: The name to use in messages. If it is on a cluster the server reads it, for an admin, and there is no body.
          schema: {type: string}
      requestBody:
        content:
          application/xml:
            schema: {type: string}
      responses:
        "200":
          description: It is valid.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [validate]
                properties:
                  validate: {type: string, enum: [Valid workflow-app]}
        default: {$ref: "#/components/responses/Error"}

  /oozie/{version}/admin/status:
    parameters: [$ref: "#/components/parameters/version"]
    get:
      summary: Show the system mode
      responses:
        "200": {$ref: "#/components/responses/Mode"}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Set the system mode, as an admin
      description: In any mode but NORMAL, calls may only read. Running jobs go on. A restart returns to NORMAL.
      parameters:
        - {name: systemmode, in: query, required: true, schema: {$ref: "#/components/schemas/Mode"}}
      responses:
        "200": {$ref: "#/components/responses/Mode"}
        default: {$ref: "#/components/responses/Error"}

  /oozie/{version}/admin/build-version:
    parameters: [$ref: "#/components/parameters/version"]
    get:
      summary: Show the server's version
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [buildVersion, buildInfo]
                properties:
                  buildVersion: {type: string}
                  buildInfo: {$ref: "#/components/schemas/Strings"}
        default: {$ref: "#/components/responses/Error"}

  /oozie/{version}/admin/list_sharelib:
    parameters: [$ref: "#/components/parameters/version"]
    get:
      summary: List the libraries of the newest sharelib, as the caller sees it
      parameters:
        - {name: lib, in: query, description: A regular expression. Libraries whose whole name matches are listed with their files., schema: {type: string}}
      responses:
        "200":
          description: The libraries.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [sharelib]
                properties:
                  sharelib:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [name]
                      properties:
                        name: {type: string}
                        files: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /oozie/{version}/admin/update_sharelib:
    parameters: [$ref: "#/components/parameters/version"]
    get:
      summary: Show the sharelib that actions use
      description: Each attempt takes the newest sharelib by itself, so this changes nothing.
      responses:
        "200":
          description: One entry, with host, status and sharelibDirNew.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [sharelibUpdate]
                  properties:
                    sharelibUpdate: {$ref: "#/components/schemas/Strings"}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/jobs:
    get:
      summary: List jobs, with each term of the filter as a parameter
      description: A value may then hold any character. A parameter that is not known is refused.
      parameters:
        - {name: jobtype, in: query, schema: {type: string, enum: [workflow, coordinator, bundle]}}
        - {name: name, in: query, schema: {$ref: "#/components/schemas/List"}}
        - {name: user, in: query, schema: {$ref: "#/components/schemas/List"}}
        - {name: group, in: query, schema: {$ref: "#/components/schemas/List"}}
        - {name: id, in: query, schema: {$ref: "#/components/schemas/List"}}
        - {name: status, in: query, schema: {type: array, items: {$ref: "#/components/schemas/ScheduleStatus"}}}
        - {name: text, in: query, schema: {type: string}}
        - {name: startcreatedtime, in: query, schema: {type: string}}
        - {name: endcreatedtime, in: query, schema: {type: string}}
        - {name: sortby, in: query, schema: {type: string, enum: [createdtime, lastmodifiedtime]}}
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/len"
        - $ref: "#/components/parameters/timezone"
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Submit a job, and hear its warnings
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [properties]
              properties:
                properties: {$ref: "#/components/schemas/Properties"}
                start: {type: boolean}
      responses:
        "201": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/jobs/{id}/rerun:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Rerun a job, and hear its warnings
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                failedOnly: {type: boolean}
                skip: {$ref: "#/components/schemas/List"}
                properties: {$ref: "#/components/schemas/Properties"}
      responses:
        "200": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/jobs/{id}/steer:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Give an order to a coordinator or a bundle
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [command]
              properties:
                command: {type: string, enum: [start, suspend, resume, kill, change, update, ignore, rerun, backfill]}
                runs:
                  description: Ranges of numbers, or of nominal times, with both ends included.
                  type: array
                  items:
                    type: object
                    properties:
                      first: {type: integer}
                      last: {type: integer}
                      from: {type: string, format: date-time}
                      to: {type: string, format: date-time}
                coordinators: {$ref: "#/components/schemas/List"}
                refresh: {type: boolean}
                noCleanUp: {type: boolean}
                failedOnly: {type: boolean}
                end: {type: string, format: date-time}
                pause: {type: string, format: date-time, description: "`0001-01-01T00:00:00Z` lifts the pause."}
                concurrency: {type: integer}
                status: {type: string, enum: [RUNNING, IGNORED]}
                properties: {$ref: "#/components/schemas/Properties"}
                dryRun: {type: boolean}
      responses:
        "200":
          description: The order is on disk.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Steered"}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/jobs/{id}/restore:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Put back what a job that has ended sent to the trash, never overwriting
      parameters:
        - {name: action, in: query, description: Only what this action deleted., allowEmptyValue: true, schema: {type: string}}
      responses:
        "200":
          description: The fate of each path, and the error that stopped the restore midway, if one did.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [paths]
                properties:
                  paths: {type: array, items: {$ref: "#/components/schemas/Restored"}}
                  error: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/jobs/{id}/wait:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: Wait up to 25 seconds for a job's end
      responses:
        "200":
          description: With `done`, the job has ended or has no process to run it. Without, ask again.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [done, status]
                properties:
                  done: {type: boolean}
                  status: {$ref: "#/components/schemas/JobStatus"}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/jobs/{id}/history:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: Read a job's events, up to the latest
      description: The id may also be that of a job or an application on YARN.
      parameters:
        - {name: after, in: query, description: The `seq` of the last event that the caller has., schema: {type: integer}}
      responses:
        "200":
          description: One event to a line.
          content:
            application/x-ndjson:
              schema: {type: array, items: {$ref: "#/components/schemas/Event"}}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/events:
    get:
      summary: Follow the events of all the jobs that the caller may read
      parameters:
        - {name: after, in: query, description: "The `cursor` of the last event that the caller has, or `latest`.", schema: {type: string, default: "0"}}
        - {name: Last-Event-ID, in: header, description: "The same, and stronger.", schema: {type: string}}
        - {name: job, in: query, description: Only this job's events., schema: {type: string}}
        - {name: kind, in: query, description: "Only these kinds, separated by commas.", schema: {type: string}}
        - {name: follow, in: query, description: False ends the reply at the latest event., schema: {type: boolean, default: true}}
      responses:
        "200":
          description: Server-sent events. Each has a cursor as its id and an event as its data; one with no data only moves the cursor.
          content:
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/jobs/{id}/logs/{action}/{attempt}/{stream}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: action, in: path, required: true, schema: {type: string}}
      - {name: attempt, in: path, required: true, schema: {type: integer}}
      - {name: stream, in: path, required: true, schema: {type: string, enum: [stdout, stderr]}}
    get:
      summary: Read an attempt's log, up to its present end
      parameters:
        - {name: offset, in: query, description: How many bytes to pass over., schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: The bytes. A log that was never written is empty.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/alerts:
    get:
      summary: List the caller's alerts, newest first; an admin gets all
      parameters:
        - {name: id, in: query, description: "A workflow's, Hadoop job's or application's.", schema: {type: string}}
        - {name: rule, in: query, schema: {type: string}}
        - {name: user, in: query, schema: {type: string}}
        - {name: severity, in: query, description: The least that is wanted., schema: {type: string, enum: [warning, critical]}}
        - {name: since, in: query, description: "A time, or an age such as -7d.", schema: {type: string}}
        - {name: len, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 50}}
      responses:
        "200":
          description: The alerts.
          content:
            application/json:
              schema:
                type: object
                required: [alerts]
                properties:
                  alerts:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [serial, time, rule, user, severity, message]
                      properties:
                        serial: {type: integer}
                        time: {$ref: "#/components/schemas/Instant"}
                        rule: {type: string}
                        job: {type: string}
                        action: {type: string}
                        run: {type: integer}
                        application: {type: string}
                        caller: {type: string, description: A client in the NameNode's audit log.}
                        name: {type: string}
                        user: {type: string}
                        key: {type: string}
                        severity: {type: string, enum: [warning, critical]}
                        message: {type: string}
                        evidence: {type: object, additionalProperties: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/applications/{application}/logs:
    parameters:
      - {name: application, in: path, required: true, description: A `job_…` or `application_…` id., schema: {type: string}}
      - {name: job, in: query, description: "The workflow job that started it, if that is known.", schema: {type: string}}
    get:
      summary: List a YARN application's attempts, and their logs
      description: For its user, for admins, and for those who may use the job that started it. Each filter may be repeated.
      parameters:
        - {name: status, in: query, schema: {type: array, items: {type: string, enum: [RUNNING, SUCCEEDED, FAILED, KILLED, UNKNOWN]}}}
        - {name: type, in: query, schema: {type: array, items: {type: string, enum: [master, map, reduce, container]}}}
        - {name: stream, in: query, schema: {type: array, items: {type: string, enum: [stdout, stderr, syslog, profile.out, debugout, prelaunch.err]}}}
      responses:
        "200":
          description: The attempts that pass the filters.
          content:
            application/json:
              schema:
                type: object
                required: [application, ended, attempts]
                properties:
                  application: {type: string}
                  job: {type: string}
                  ended: {type: boolean}
                  gaps: {type: array, items: {type: string}, description: Why there may be attempts that are not listed.}
                  attempts:
                    type: array
                    items:
                      type: object
                      required: [id, type, status, container]
                      properties:
                        id: {type: string}
                        type: {type: string}
                        status: {type: string}
                        diagnostics: {type: string}
                        container: {type: string}
                        node: {type: string}
                        archive: {type: string}
                        kept: {type: boolean}
                        growing: {type: boolean}
                        missing: {type: string, description: Why its logs cannot be read.}
                        files: {type: array, items: {type: object, properties: {name: {type: string}, size: {type: integer}}}}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/applications/{application}/logs/{container}/{file}:
    parameters:
      - {name: application, in: path, required: true, schema: {type: string}}
      - {name: container, in: path, required: true, schema: {type: string}}
      - {name: file, in: path, required: true, schema: {type: string}}
      - {name: job, in: query, schema: {type: string}}
    get:
      summary: Read a container's log, up to its present end
      description: Pass `node`, `archive`, `kept`, `growing` and `size` as the listing has them.
      parameters:
        - {name: offset, in: query, description: How many bytes to pass over., schema: {type: integer, minimum: 0}}
        - {name: node, in: query, schema: {type: string}}
        - {name: archive, in: query, schema: {type: string}}
        - {name: kept, in: query, schema: {type: boolean, default: false}}
        - {name: growing, in: query, schema: {type: boolean, default: true}}
        - {name: size, in: query, schema: {type: integer}}
      responses:
        "200":
          description: The bytes, with a `*` for each byte of a secret.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Error"}

  /howdah/v1/uploads:
    post:
      summary: Store an application's folder on the server
      requestBody:
        description: A gzipped tar of files and folders, with no links.
        required: true
        content:
          application/gzip:
            schema: {type: string, format: binary}
      responses:
        "201":
          description: The folder is on disk. Submit its path as `oozie.wf.application.path`, within a day.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [path]
                properties:
                  path: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      summary: Say whether the server answers and can read its store
      security: []
      responses:
        "200":
          description: It does.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [status]
                properties:
                  status: {type: string, enum: [ok]}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      summary: Give Prometheus its metrics
      responses:
        "200":
          description: The metrics, which hold no user's text.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: The token is the password. The name is ignored.}

  parameters:
    version: {name: version, in: path, required: true, description: All are served alike., schema: {type: string, enum: [v0, v1, v2]}}
    id: {name: id, in: path, required: true, schema: {type: string}}
    offset: {name: offset, in: query, description: "The first job of the page, from 1.", schema: {type: integer, default: 1}}
    len: {name: len, in: query, description: "The page's length. Less than 1 is 50, and more than 10,000 is 10,000.", schema: {type: integer}}
    timezone:
      name: timezone
      in: query
      description: The zone of the reply's times, such as `Europe/Paris` or `GMT+05:30`. An unknown one is GMT.
      schema: {type: string}
    filter:
      name: filter
      in: query
      description: >
        Terms `key=value`, joined by `;`, which need not be encoded. `name`, `user`, `group`, `id` and `status` may be repeated,
        and then any value matches. `text` is a part of the name or user, or the id. `startcreatedtime` and `endcreatedtime`
        take `2026-01-31T08:00Z` or an age such as `-7d`, `-3h` or `-30m`. `sortby` is `createdtime` or `lastmodifiedtime`.
      schema: {type: string}

  requestBodies:
    Configuration:
      description: Hadoop's `<configuration>`.
      content:
        application/xml:
          schema: {type: string}

  responses:
    Error:
      description: >
        400 for a wrong request, an unknown job and a refused application; 401 for a lack of credential or rights; 404 for
        an unknown path; 413 for a body past its limit; 503 for whatever may succeed later.
      headers:
        oozie-error-code: {required: true, schema: {type: string}}
        oozie-error-message: {required: true, description: "The code and the message, as one short line of ASCII.", schema: {type: string}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Jobs:
      description: A page of jobs.
      content:
        application/json:
          schema:
            oneOf: [$ref: "#/components/schemas/Jobs", $ref: "#/components/schemas/Schedules"]
    Accepted:
      description: The job, or its new run, is on disk.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Accepted"}
    Mode:
      description: The mode.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [systemMode]
            properties:
              systemMode: {$ref: "#/components/schemas/Mode"}

  schemas:
    Text: {type: string, nullable: true}
    List: {type: array, items: {type: string}}
    Strings: {type: object, additionalProperties: {type: string}}
    Time:
      type: string
      nullable: true
      pattern: '^\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d \S+$'
      example: Sat, 31 Jan 2026 08:00:00 GMT
    Instant: {type: string, format: date-time}
    Mode: {type: string, enum: [NORMAL, SAFEMODE, NOWEBSERVICE]}
    JobStatus: {type: string, enum: [PREP, RUNNING, SUSPENDED, SUCCEEDED, KILLED, FAILED]}
    ActionStatus: {type: string, enum: [PREP, RUNNING, USER_RETRY, OK, ERROR, FAILED, KILLED]}
    Counters:
      description: By group and name.
      type: object
      additionalProperties: {type: object, additionalProperties: {type: integer}}
    Properties:
      type: object
      additionalProperties:
        type: object
        required: [value]
        properties:
          value: {type: string}
          origin: {type: string, description: "For messages, such as `job.properties:3`."}

    Error:
      type: object
      additionalProperties: false
      required: [code, reason, message]
      properties:
        code: {type: string, description: Oozie's code.}
        reason:
          type: string
          enum: [invalid-request, not-served, refused, unauthenticated, not-yours, not-admin, bad-name, no-job, no-log,
            not-your-application, logs-gone, bad-log-request, wrong-status,
            owned, conflict, too-large, safe-mode, stopping, busy, file-system-unavailable, timeout, unavailable]
        message: {type: string}

    Accepted:
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: {type: string}
        warnings:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              file: {type: string}
              line: {type: integer}
              code: {type: string}
              message: {type: string}
              severity: {type: string, enum: [warning]}

    Jobs:
      type: object
      additionalProperties: false
      required: [total, offset, len, workflows]
      properties:
        total: {type: integer}
        offset: {type: integer}
        len: {type: integer}
        workflows: {type: array, items: {$ref: "#/components/schemas/Job"}}

    Job:
      description: In a list it has no `conf` and no `actions`. The fields from `millis` on are Howdah's.
      type: object
      additionalProperties: false
      required: [id, appName, appPath, externalId, parentId, conf, status, createdTime, startTime, endTime, lastModTime,
        user, group, acl, run, consoleUrl, actions, toString, millis]
      properties:
        id: {type: string, maxLength: 40, pattern: "-W$"}
        appName: {type: string}
        appPath: {type: string}
        externalId: {$ref: "#/components/schemas/Text"}
        parentId: {$ref: "#/components/schemas/Text"}
        conf: {$ref: "#/components/schemas/Text"}
        status: {$ref: "#/components/schemas/JobStatus"}
        createdTime: {$ref: "#/components/schemas/Time"}
        startTime: {$ref: "#/components/schemas/Time"}
        endTime: {$ref: "#/components/schemas/Time"}
        lastModTime: {$ref: "#/components/schemas/Time"}
        user: {type: string}
        group: {$ref: "#/components/schemas/Text"}
        acl: {$ref: "#/components/schemas/Text"}
        run: {type: integer}
        consoleUrl: {$ref: "#/components/schemas/Text"}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        toString: {type: string}
        millis: {type: integer}
        ending:
          description: How the job ends. `node` is the node that ended it; `by`, instead, is who killed it.
          type: object
          additionalProperties: false
          required: [status]
          properties:
            status: {$ref: "#/components/schemas/JobStatus"}
            node: {type: string}
            by: {type: string}
            code: {type: string}
            message: {type: string}
        interrupted: {type: boolean, description: "The job's process has died, and none has taken over."}
        served: {type: boolean, description: "It is a server's job, which the next server takes over."}
        sandbox: {type: string}

    Action:
      description: A node, control nodes included. The fields from `millis` on are Howdah's.
      type: object
      additionalProperties: false
      required: [id, name, type, conf, status, cred, retries, startTime, endTime, transition, data, stats, externalId, externalStatus,
        externalChildIDs, trackerUri, consoleUrl, errorCode, errorMessage, userRetryCount, userRetryMax, userRetryInterval, toString, millis]
      properties:
        id: {type: string}
        name: {type: string}
        type: {type: string}
        conf: {$ref: "#/components/schemas/Text"}
        status: {$ref: "#/components/schemas/ActionStatus"}
        cred: {$ref: "#/components/schemas/Text"}
        retries: {type: integer}
        startTime: {$ref: "#/components/schemas/Time"}
        endTime: {$ref: "#/components/schemas/Time"}
        transition: {$ref: "#/components/schemas/Text"}
        data: {$ref: "#/components/schemas/Text"}
        stats: {$ref: "#/components/schemas/Text"}
        externalId: {$ref: "#/components/schemas/Text"}
        externalStatus: {$ref: "#/components/schemas/Text"}
        externalChildIDs: {$ref: "#/components/schemas/Text"}
        trackerUri: {$ref: "#/components/schemas/Text"}
        consoleUrl: {$ref: "#/components/schemas/Text"}
        errorCode: {$ref: "#/components/schemas/Text"}
        errorMessage: {$ref: "#/components/schemas/Text"}
        userRetryCount: {type: integer}
        userRetryMax: {type: integer}
        userRetryInterval: {type: integer, description: In minutes.}
        toString: {type: string}
        millis: {type: integer}
        counters: {$ref: "#/components/schemas/Counters"}
        waiting: {type: string, description: What holds the action up.}
        attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}

    ScheduleStatus: {type: string, enum: [PREP, RUNNING, SUSPENDED, PAUSED, SUCCEEDED, KILLED, FAILED, DONEWITHERROR, IGNORED]}
    RunStatus: {type: string, enum: [WAITING, READY, SUBMITTED, RUNNING, SUSPENDED, SUCCEEDED, KILLED, FAILED, TIMEDOUT, SKIPPED, IGNORED]}
    Coordinator:
      description: It has Oozie's other fields too.
      type: object
      required: [coordJobId, coordJobName, status, total, actions, done]
      properties:
        coordJobId: {type: string}
        coordJobName: {type: string}
        status: {$ref: "#/components/schemas/ScheduleStatus"}
        nextMaterializedTime: {$ref: "#/components/schemas/Time"}
        total: {type: integer, description: How many runs match.}
        actions: {type: array, items: {$ref: "#/components/schemas/Run"}}
        done: {type: boolean, description: Nothing more is to happen.}
        runCounts: {type: object, additionalProperties: {type: integer}}
        backfills: {type: string, description: The coordinator whose past this one runs.}
        waiting: {type: string, description: What keeps the next run from being made.}
    Run:
      description: A coordinator's action. It has Oozie's other fields too.
      type: object
      required: [id, actionNumber, nominalTime, status]
      properties:
        id: {type: string}
        actionNumber: {type: integer}
        nominalTime: {$ref: "#/components/schemas/Time"}
        status: {$ref: "#/components/schemas/RunStatus"}
        externalId: {type: string, nullable: true, description: Its workflow.}
        waiting: {type: string}
        missing: {$ref: "#/components/schemas/List"}
        reruns: {type: integer}
    Bundle:
      description: It has Oozie's other fields too.
      type: object
      required: [bundleJobId, status, bundleCoordJobs, done]
      properties:
        bundleJobId: {type: string}
        status: {$ref: "#/components/schemas/ScheduleStatus"}
        bundleCoordJobs: {type: array, items: {$ref: "#/components/schemas/Coordinator"}}
        done: {type: boolean}
    Schedules:
      type: object
      additionalProperties: false
      required: [total, offset, len]
      properties:
        total: {type: integer}
        offset: {type: integer}
        len: {type: integer}
        coordinatorjobs: {type: array, items: {$ref: "#/components/schemas/Coordinator"}}
        bundlejobs: {type: array, items: {$ref: "#/components/schemas/Bundle"}}
    Steered:
      type: object
      required: [id, actions]
      properties:
        id: {type: string, description: "The job's, or that of the coordinator which a backfill has made."}
        actions: {type: array, items: {$ref: "#/components/schemas/Run"}}
        deletes: {type: array, items: {type: object}, description: What the dry run of a rerun foresees.}
        diff: {type: string}
        warnings: {type: array, items: {type: object}}
    Attempt:
      type: object
      additionalProperties: false
      required: [number, run, status, queued, millis]
      properties:
        number: {type: integer}
        run: {type: integer}
        status: {type: string, enum: [RUNNING, SUCCEEDED, FAILED, KILLED, LOST]}
        queued: {$ref: "#/components/schemas/Instant"}
        started: {$ref: "#/components/schemas/Instant"}
        mainStarted: {$ref: "#/components/schemas/Instant"}
        ended: {$ref: "#/components/schemas/Instant"}
        millis: {type: integer}
        code: {type: string}
        message: {type: string}
        exitCode: {type: integer}
        externalId: {type: string, description: The job of a sub-workflow.}
        counters: {$ref: "#/components/schemas/Counters"}
        statusText: {type: string}
        application: {type: string, description: The launcher's application on YARN.}
        container: {type: string}
        node: {type: string}
        diagnostics: {type: string}
        children: {type: array, items: {type: string}, description: The YARN applications that the program started.}
        causes:
          description: The lines that explain why children failed.
          type: array
          items: {type: object, required: [source, text], properties: {source: {type: string}, text: {type: string}}}

    Event:
      description: A line of `howdah history`. `howdah history --schema` describes all its fields.
      type: object
      required: [v, seq, time, kind, type, job]
      properties:
        v: {type: integer}
        seq: {type: integer, description: Counts a job's events from 1 with no gaps.}
        time: {$ref: "#/components/schemas/Instant"}
        kind: {type: string}
        type: {type: string}
        job: {type: string}
        action: {type: string}
        attempt: {type: integer}

    Restored:
      type: object
      additionalProperties: false
      required: [job, action, path, restored]
      properties:
        job: {type: string}
        action: {type: string}
        path: {type: string}
        target: {type: string}
        trash: {type: string}
        files: {type: integer}
        bytes: {type: integer}
        partitions: {type: integer}
        restored: {type: boolean}
        note: {type: string, description: "Why not, or what is still missing."}
