/** By Node's name for the architecture: its AUDIT_ARCH, and the numbers of `socket` and `socketpair`. */
const architectures: Partial<Record<NodeJS.Architecture, [audit: number, socket: number, pair: number]>> = {
  x64: [0xc000003e, 41, 53],
  arm64: [0xc00000b7, 198, 199],
};
const [IO_URING_SETUP, FIRST_X32_CALL] = [425, 0x40000000];
const [AF_INET, AF_INET6, AF_NETLINK] = [2, 10, 16];
const [SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 5, 0xf];

// Classic BPF. A load names an offset in `struct seccomp_data`.
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const [CALL, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const [ALLOW, FAIL_WITH_EPERM] = [0x7fff0000, 0x00050001];

type Label = 'pair' | 'allow' | 'deny';
type Instruction = { at?: Label; code: number; value: number; yes?: Label; no?: Label };

/**
 * For bubblewrap's `--seccomp`: no socket that leads out of a network namespace, as a Unix socket's path does.
 * Undefined on an architecture that it does not know.
 */
export function socketFilter(): Buffer | undefined {
  const [audit, socket, pair] = architectures[process.arch] ?? [];
  if (!audit || !socket || !pair) return undefined;
  return assemble([
    { code: LOAD, value: ARCHITECTURE },
    { code: IF_EQUAL, value: audit, no: 'deny' },
    { code: LOAD, value: CALL },
    { code: IF_AT_LEAST, value: FIRST_X32_CALL, yes: 'deny' },
    // A ring opens sockets without a system call.
    { code: IF_EQUAL, value: IO_URING_SETUP, yes: 'deny' },
    { code: IF_EQUAL, value: pair, yes: 'pair' },
    { code: IF_EQUAL, value: socket, no: 'allow' },
    { code: LOAD, value: FIRST_ARGUMENT },
    { code: IF_EQUAL, value: AF_INET, yes: 'allow' },
    { code: IF_EQUAL, value: AF_INET6, yes: 'allow' },
    { code: IF_EQUAL, value: AF_NETLINK, yes: 'allow', no: 'deny' },
    // Programs use pairs as pipes. One of datagram sockets could still send to any path.
    { at: 'pair', code: LOAD, value: SECOND_ARGUMENT },
    { code: AND, value: SOCK_TYPE_MASK },
    { code: IF_EQUAL, value: SOCK_STREAM, yes: 'allow' },
    { code: IF_EQUAL, value: SOCK_SEQPACKET, no: 'deny' },
    { at: 'allow', code: RETURN, value: ALLOW },
    { at: 'deny', code: RETURN, value: FAIL_WITH_EPERM },
  ]);
}

function assemble(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(({ code, value, yes, no }, index) => {
    const skip = (label?: Label): number =>
      label ? program.findIndex(({ at }) => at === label) - index - 1 : 0;
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(skip(yes), index * 8 + 2);
    bytes.writeUInt8(skip(no), index * 8 + 3);
    bytes.writeUInt32LE(value, index * 8 + 4);
  });
  return bytes;
}
