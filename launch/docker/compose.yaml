# One service a stage. This generates records, sorts them and validates the result:
#
#     docker compose up --exit-code-from job --scale mapper=4 --scale reducer=3
#
# docs/deploy.md shows how to sort your own files.
#
# The containers meet at Unix sockets and pass blocks by reference, both in volumes. So they have
# no network at all, and no port or key.
name: terapipe

x-container: &container
  image: terapipe
  pull_policy: never
  user: ${TERAPIPE_USER:-65532:65532}
  hostname: terapipe # an output file is written by one host, and all of these are one
  network_mode: none
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    TERAPIPE_LISTEN: ipc:///tmp/job
    TERAPIPE_JOIN: ipc:///tmp/job
    ROWS: ${ROWS:-1m}
  volumes:
    - sockets:/tmp
    - ${TERAPIPE_SCRATCH:-scratch}:/scratch
    - ${TERAPIPE_DATA:-data}:/data

x-stage: &stage
  <<: *container
  entrypoint: [terapipe, stage, --health-file, /dev/shm/health]
  restart: on-failure
  healthcheck:
    test: find /dev/shm/health -newermt '5 seconds ago' | grep -q .
    interval: 2s

x-healthy: &healthy
  condition: service_healthy

services:
  splitter:
    <<: *stage
    command: splitter
    # Built once for all, and by a stage, because `run job` starts the stages before it builds.
    build:
      context: ../..
      dockerfile: launch/docker/Dockerfile
      args: [BASE]
  sampler:
    <<: *stage
    command: sampler
  # Docker restarts a container that crashes, but not one ended by `docker kill`. Hence two each.
  mapper:
    <<: *stage
    command: mapper
    scale: 2
  broker:
    <<: *stage
    command: broker
    scale: 2
  reducer:
    <<: *stage
    command: reducer
    scale: 2
  validator:
    <<: *stage
    command: validator

  job:
    <<: *container
    entrypoint: terapipe-job
    depends_on:
      splitter: *healthy
      sampler: *healthy
      mapper: *healthy
      broker: *healthy
      reducer: *healthy
      validator: *healthy

volumes:
  sockets:
  scratch:
  data:
