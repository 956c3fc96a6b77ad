name: slurm-ci
description: Run tests on a Slurm cluster, report on the commit and upload the logs
branding:
  icon: server
  color: green

inputs:
  jobs:
    description: Jobs of .slurm-ci.yml, separated by white space. By default, those of this event.
  command:
    description: Bash text to run as the only job, in place of the job file.
  mode:
    description: The mode to run the jobs in.
  target:
    description: A target of the site file.
  name:
    description: A label for the run, which becomes part of the artifact's name.
  key:
    description: Take over a run with this key and plan whose result nobody has collected.
  artifact-name:
    description: The artifact's name, in place of REPOSITORY-TARGET-NAME-WORKFLOW_RUN-TAG.
  retention-days:
    description: How long GitHub keeps the artifact. By default, as the repository says.
  upload:
    description: Whether to upload the logs.
    default: "true"
  upload-report:
    description: Whether to upload report.html too, as an artifact that opens in the browser.
    default: "false"
  detach:
    description: Only queue the run, and leave it alone when the workflow's job ends.
    default: "false"
  subcommand:
    description: The command of slurm-ci to run; submit, compare or nightly.
    default: submit
  args:
    description: Further arguments, quoted as in a shell. Nothing in them is expanded.
  secrets:
    description: Names of the step's variables to give to the jobs, masked and never to a fork.
  token:
    description: The token for checks and statuses. Set it to '' for that of the site file.
    default: ${{ github.token }}
  working-directory:
    description: The folder to run in, relative to the workspace.
  program:
    description: The path of slurm-ci. By default the one on PATH, or else the action installs one.
    default: slurm-ci
  ssh:
    description: The cluster's login node, as USER@HOST or ssh://USER@HOST:PORT.
  ssh-key:
    description: The text of a private key without a passphrase, from a secret.
  ssh-known-hosts:
    description: The login node's host keys, as lines of a known_hosts file.
  send:
    description: Patterns of files to send over ssh although git ignores them, one on each line.

# There is also JOB_STEP_rc for each step that ran, and STEP_rc in a run of one job.
outputs:
  run:
    description: The run's id.
  verdict:
    description: passed, failed, out_of_memory, timeout, cancelled, infrastructure or skipped.
  exit_code:
    description: The exit status of slurm-ci.
  result:
    description: The path of result.json.
  archive:
    description: The path of the .tar.gz with the logs.
  report:
    description: The path of report.html.
  artifact-url:
    description: The address of the uploaded logs.
  report-url:
    description: The address of the uploaded report.html.
  artifact_name:
    description: The name for the artifact.
  job_id:
    description: Slurm's id, in a run of one job.
  configure_rc:
    description: The exit code of the step named configure, in a run of one job.
  build_rc:
    description: The exit code of the step named build, in a run of one job.
  test_rc:
    description: The exit code of the step named test, in a run of one job.

runs:
  using: node24
  main: main.mjs
  post: post.mjs
  post-if: always()
