import { addressFromProc, type FileReader, systemText, wordsByLine } from '@saltern/kit';

const TCP_STATES =
  ' ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING'.split(' ');

export interface Socket {
  readonly proto: string;
  readonly local: readonly [address: string, port: number];
  readonly remote: readonly [address: string, port: number];
  readonly state: string | undefined;
  readonly queued: readonly [sending: number, receiving: number];
  readonly uid: string;
  readonly inode: string;
}

const fromHex = (hex = '0'): number => Number.parseInt(hex, 16);

function endpoint(text = ''): [string, number] {
  const [address, port] = text.split(':');
  return [addressFromProc(address), fromHex(port)];
}

export const readSockets = (files: FileReader): Socket[] =>
  ['tcp', 'tcp6', 'udp', 'udp6'].flatMap((proto) =>
    wordsByLine(systemText(files, `/proc/net/${proto}`))
      .slice(1)
      .map(([, local, remote, state, queues = '', , , uid = '', , inode = '']) => ({
        proto,
        local: endpoint(local),
        remote: endpoint(remote),
        state: proto.startsWith('tcp') ? TCP_STATES[fromHex(state)] : undefined,
        queued: [fromHex(queues.split(':')[0]), fromHex(queues.split(':')[1])] as const,
        uid,
        inode,
      })),
  );
