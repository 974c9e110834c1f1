#!/bin/sh
# Runs the bundled MongoDB, a replica set of one member, and looks after it from inside its container.
set -eu
umask 077
export HOME=/tmp
key=/tmp/member.key
tls=/etc/mongodb-tls

# The member's key is also the password of MongoDB's internal user, so there is no root password to keep.
own_url() {
  printf 'mongodb://__system:%s@localhost:27017/?authSource=local&directConnection=true' "$(cat $key)"
  # The certificate names the service, and this connection never leaves the container.
  if [ -d $tls ]; then printf '&tls=true&tlsInsecure=true'; fi
}

evaluate() {
  OWN_URL=$(own_url) mongosh --nodb --quiet --eval "db = connect(process.env.OWN_URL).getSiblingDB('synod'); $1; quit()"
}

tool() {
  printf 'uri: "%s"\n' "$(own_url)" >/tmp/tools.yaml
  if [ -d $tls ]; then set -- "$@" --tlsInsecure; fi
  "$@" --config /tmp/tools.yaml --gzip
}

start() {
  rm -f /tmp/is-set-up
  mkdir -p /tmp/.mongodb/mongosh
  echo '{"enableTelemetry": false, "disableLogging": true}' >/tmp/.mongodb/mongosh/config
  head -c 32 /dev/urandom | od -An -tx1 | tr -d ' \n' >$key
  set -- --replSet synod --dbpath /data/db --bind_ip 0.0.0.0 --port 27017 --nounixsocket --keyFile $key --quiet
  # The log would quote each slow write, with the text of runs in it.
  set -- "$@" --slowOpSampleRate 0
  if [ -d $tls ]; then
    { cat $tls/tls.crt; echo; cat $tls/tls.key; } >/tmp/server.pem
    set -- "$@" --tlsMode requireTLS --tlsCertificateKeyFile /tmp/server.pem --tlsCAFile $tls/ca.crt \
      --tlsAllowConnectionsWithoutCertificates
  fi
  exec mongod "$@"
}

# Runs as a probe. It sets the password at each start, which is how one is changed.
set_up() {
  if [ -e /tmp/is-set-up ]; then return; fi
  evaluate "
    if (!db.getSiblingDB('local').system.replset.findOne()) {
      rs.initiate({ _id: 'synod', members: [{ _id: 0, host: 'localhost:27017' }] });
    }
    while (!db.hello().isWritablePrimary) sleep(100);
    const user = { pwd: process.env.MONGODB_PASSWORD, roles: ['readWrite'] };
    if (db.getUser('synod')) db.updateUser('synod', user);
    else db.createUser({ user: 'synod', ...user })"
  touch /tmp/is-set-up
}

# With the oplog, the archive is of one moment, even while Synod writes.
backup() {
  tool mongodump --oplog --archive
}

# API tokens work only in the store that they were made in: see services/gateway/src/tokens/custody.ts.
custody='
  const rows = db.view_token_custody;
  const ref = { org: "default", id: "store" };
  const _id = ref.org + "/" + JSON.stringify(ref.id);
  const row = rows.findOne({ _id });
  const custody = row && JSON.parse(row.json).body;
  const [collection] = db.getCollectionInfos({ name: "commits" });
  const copy_id = collection ? collection.info.uuid.toString("hex") : "unknown";
  const commits = db.commits.find({ category: "token" }).sort({ _id: 1 }).toArray();'

note_revocations='
  const revoked = custody?.revoked ?? [];
  const suspended = new Set();
  for (const commit of commits) {
    const org = commit._id.split("/")[0];
    for (const event of JSON.parse(commit.json)?.events ?? []) {
      if (event.type === "TokenRevoked") revoked.push(event.token_id);
      if (event.type === "TokensSuspended") suspended.add(org);
      if (event.type === "TokensResumed") suspended.delete(org);
    }
  }
  const isWhole = suspended.size === 0 && commits.every(({ json }) => json !== null);
  const store_id = custody && custody.copy_id === copy_id ? custody.store_id : copy_id;
  const origin_id = custody?.origin_id ?? copy_id;
  const ids = commits.map(({ id }) => id);
  fs.writeFileSync("/tmp/replaced.json", JSON.stringify({ store_id, origin_id, isWhole, revoked, ids }))'

# The restored database goes on as the store that it replaces, if that had all of its history of tokens.
carry_revocations='
  const replaced = JSON.parse(fs.readFileSync("/tmp/replaced.json", "utf8"));
  const known = new Set(replaced.ids);
  const isHeir = replaced.isWhole && commits.length > 0 && commits.every(({ id }) => known.has(id));
  const body = {
    copy_id,
    store_id: isHeir ? replaced.store_id : copy_id,
    origin_id: custody?.origin_id ?? (isHeir ? replaced.origin_id : "unknown"),
    revoked: [...new Set([...replaced.revoked, ...(custody?.revoked ?? [])])],
  };
  const place = { org: ref.org, sort: ref.id, version: 1 };
  rows.replaceOne({ _id }, { ...place, filters: {}, json: JSON.stringify({ ...ref, ...place, body }) }, { upsert: true });
  if (isHeir) print("Revocations were carried over from the database that was replaced.");
  else if (commits.length > 0) print("API tokens are suspended. Revoke what was revoked since, and run: synod tokens resume")'

restore() {
  trap 'rm -f /tmp/archive /tmp/replaced.json' EXIT
  cat >/tmp/archive
  if ! gzip --test /tmp/archive || ! tool mongorestore --archive=/tmp/archive --dryRun --quiet; then
    echo 'The input is not a whole backup. Nothing was changed.' >&2
    exit 1
  fi
  evaluate "
    const clients = [{ \$currentOp: { allUsers: true, idleConnections: true } }, { \$match: { appName: 'synod' } }];
    if (db.getSiblingDB('admin').aggregate(clients).hasNext()) {
      throw new Error('Synod is still connected. Stop every service first. Nothing was changed.');
    }
    $custody $note_revocations;
    db.dropDatabase()"
  tool mongorestore --archive=/tmp/archive --drop --oplogReplay --stopOnError
  evaluate "$custody $carry_revocations"
  # The archive has brought back the password of its day.
  rm -f /tmp/is-set-up
  set_up
}

case "${1:-}" in
  start | backup | restore) "$1" ;;
  set-up) set_up ;;
  *) echo 'Usage: mongodb.sh start | set-up | backup >FILE | restore <FILE' >&2 && exit 2 ;;
esac
