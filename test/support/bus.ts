import { randomBytes } from 'node:crypto';
import { connectToMaster, fetchMasterKey } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import { identityFrom, signWith } from '@saltern/keys';
import { onTestFinished } from 'vitest';
import { curveKeyPair, Dealer } from 'zeromq';
import { proofText, VERSIONS } from '../../packages/fleet/bus/src/handshake.ts';
import { z85 } from '../../packages/fleet/bus/src/sockets.ts';

/** A connection of our own client to a test's master, not yet known to be signed in. */
export async function connectAs({ port }, id, options = {}) {
  const masterKey = await fetchMasterKey('127.0.0.1', port + 1);
  const signIn = {
    address: '127.0.0.1',
    port,
    masterKey,
    id,
    identity: identityFrom(),
    role: 'call',
    timeoutMs: 60_000,
  };
  const connection = await connectToMaster({ ...signIn, ...options });
  connection.signedIn.catch(() => {});
  onTestFinished(() => connection.close());
  return connection;
}

export async function sessionAs(fleet, id, options) {
  const connection = await connectAs(fleet, id, options);
  await connection.signedIn;
  return connection;
}

/** A bare socket to a test's master, for messages that our client would never send. */
export async function bareSocket({ port }) {
  const masterKey = await fetchMasterKey('127.0.0.1', port + 1);
  const routingId = randomBytes(16).toString('hex');
  const { publicKey: curvePublicKey, secretKey: curveSecretKey } = curveKeyPair();
  const socket = new Dealer({
    routingId,
    linger: 0,
    reconnectInterval: -1,
    curveServerKey: z85(masterKey),
    curvePublicKey,
    curveSecretKey,
  });
  const dropped = new Promise((resolve) => socket.events.on('disconnect', resolve));
  socket.connect(`tcp://127.0.0.1:${port}`);
  onTestFinished(() => socket.close());
  const next = async () => unpack((await socket.receive())[0]);
  const exchange = (message) => socket.send(pack(message)).then(next);

  /** Goes through the handshake, and gives the master's last word with the proof that it answered. */
  async function signIn(id, identity = identityFrom(), replayedProof = undefined) {
    const hello = { ...VERSIONS, id, publicKey: identity.publicKey, role: 'call' };
    const [, challenge] = await exchange(['hello', hello]);
    const proof =
      replayedProof ??
      signWith(identity, proofText(hello, Object.fromEntries(challenge), masterKey, Buffer.from(routingId)));
    const [kind, token] = await exchange(['proof', proof]);
    return { kind, token, proof };
  }

  return { socket, masterKey, routingId, dropped, next, exchange, signIn };
}
