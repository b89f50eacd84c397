import type { Value } from '@saltern/values';
import { AdmittedMinions } from './admitted-minions.ts';
import { fileCommands } from './commands/files.ts';
import { mineCommands } from './commands/mine.ts';
import { peerCommands } from './commands/peers.ts';
import { pillarCommands } from './commands/pillar.ts';
import { reportCommands } from './commands/reports.ts';
import type { GatewayOptions } from './parts.ts';
import { PeerFaultLog } from './peer-fault-log.ts';
import { PublishPort } from './publish-port.ts';
import { requestPort } from './request-port.ts';
import type { SaltMinion } from './salt-minion.ts';
import { signIns } from './sign-in.ts';
import { openPort } from './wire/port.ts';
import { MasterPair } from './wire/rsa.ts';

/** Opens Salt's two ports, and gives how to close them. */
export async function openGateway(options: GatewayOptions): Promise<() => Promise<void>> {
  const { interface: address, ipv6, publish_port, ret_port } = options.config.settings;
  const faultLog = new PeerFaultLog(options.log);
  const parts = { ...options, faultLog, pair: new MasterPair(options.key) };
  const admitted = new AdmittedMinions(parts);
  const publishing = new PublishPort(parts, admitted);

  function onAnswer(minion: SaltMinion, jid: string, answer: Value): void {
    publishing.onAnswer(minion, jid, answer);
    minion.daemon?.onAnswer(jid, answer);
  }
  const commands = {
    ...fileCommands(parts),
    ...pillarCommands(parts),
    ...mineCommands,
    ...peerCommands,
    ...reportCommands(parts, onAnswer),
  };
  const signIn = signIns(parts, admitted, (minion, from) => publishing.onSignIn(minion, from));

  const host = address === '0.0.0.0' && ipv6 ? '::' : address;
  const closers: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    await Promise.all(closers.map((closePort) => closePort()));
    admitted.close();
    faultLog.endPeriod();
  };
  try {
    closers.push(await openPort(host, ret_port, faultLog, requestPort({ ...parts, admitted, commands, signIn })));
    closers.push(await openPort(host, publish_port, faultLog, (client) => publishing.receive(client)));
  } catch (error) {
    await close();
    throw error;
  }
  options.log.info(`The Salt gateway is open on ${host}, ports ${publish_port} and ${ret_port}`);
  return close;
}
