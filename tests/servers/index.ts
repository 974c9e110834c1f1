export { startAlertmanager } from './alertmanager.ts';
export { findBinary, findOrFetchBinary, putBubblewrapOnPath } from './binaries.ts';
export { Authority, type KeyPair } from './certificates.ts';
export { type Gitea, startGitea } from './gitea.ts';
export { type IsolatedCluster, isolatedCluster } from './isolation.ts';
export { freePort, type LocalServer } from './local-server.ts';
export { startMongo } from './mongo.ts';
export { startNats, startNatsCluster } from './nats.ts';
export { promtool, startPrometheus } from './prometheus.ts';
export {
  canStartPrivateServers,
  NoServersError,
  type Servers,
  type ServerUrls,
  startServers,
} from './servers.ts';
