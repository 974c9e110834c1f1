import { createServer } from 'node:http2';
import { createEndpointHandler, service, workflow } from '@restatedev/restate-sdk';

// The SDK calls this, and Node 20 lacks it.
Promise.withResolvers ??= function withResolvers() {
  let settlers;
  const promise = new this((resolve, reject) => {
    settlers = { resolve, reject };
  });
  return { promise, ...settlers };
};

const arrive = async () => performance.now();
const agent = service({ name: 'agent', handlers: { step: arrive } });

/** A workflow that resolves to the times at which its steps reached the worker. */
function chain(name, takeStep) {
  async function run(context, { steps }) {
    const arrivals = [];
    while (arrivals.length < steps) arrivals.push(await takeStep(context));
    return arrivals;
  }
  return workflow({ name, handlers: { run } });
}

const services = [
  agent,
  chain('dispatched', (context) => context.serviceClient(agent).step()),
  chain('inline', (context) => context.run(arrive)),
];
const { hostname, port } = new URL(process.argv[2]);
createServer(createEndpointHandler({ services })).listen(port, hostname, () => console.log('Serving'));
