export const KEEP_ALIVE =
  'If it takes long, call work.heartbeat before lease_expires_at. If you cannot do it, call work.fail or work.release.';

export const COMPLETE = `Do the work, then call work.complete with your lease_token and the result as output, matching output_schema if there is one. ${KEEP_ALIVE}`;

export const HAND_IN_CODE =
  'To change the code, check out workspace.commit, apply the artifact of workspace.uncommitted if it has one and then that of workspace.diff, make your edits, upload only those as a git diff --binary with artifact.put, and name that artifact as change_set.';
