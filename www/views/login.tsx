import { current } from "../state/connection.ts";
import { Button, Problem } from "../ui/basics.tsx";
import { useTask } from "../ui/task.ts";

export function LogIn({ server, isNeeded, onDone }: { server: string; isNeeded?: boolean; onDone?(): unknown }) {
  const task = useTask();
  const { isBusy, error } = task.state;
  const logIn = () =>
    task.run((signal) =>
      current.value.login(server, signal).then(onDone, (error) => signal.aborted || Promise.reject(error)),
    );
  return (
    <>
      <Button kind={isNeeded ? "primary" : undefined} icon="key" isBusy={isBusy} onClick={logIn}>
        {isBusy ? "Finish in the popup" : "Log in"}
      </Button>
      {isBusy && <Button onClick={task.stop}>Cancel</Button>}
      <Problem error={error} />
    </>
  );
}
