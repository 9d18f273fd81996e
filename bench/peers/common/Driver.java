import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** Runs the job in its arguments, or else those that standard input asks for until that ends. */
final class Driver {
  interface Action {
    void run() throws Exception;
  }

  record Started(Action await, Action cancel) {}

  interface Engine {
    /** Returns once the job is planned and deployed. */
    Started start(Job job) throws Exception;
  }

  private static volatile boolean isCancelled;

  static void serve(String[] args, String version, Engine engine) {
    exitOnFailure(() -> {
      if (args.length > 0) {
        engine.start(Job.parse(String.join("\t", args))).await().run();
        return;
      }
      Output.say("#ready " + version);
      var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      Started started = null;
      Thread waiter = null;
      for (String line; (line = input.readLine()) != null;) {
        isCancelled = line.equals("cancel");
        if (!isCancelled) {
          started = engine.start(Job.parse(line));
          Output.say("#running");
          waiter = awaitInBackground(started);
          continue;
        }
        started.cancel().run();
        waiter.join();
        Output.endJob();
        Output.say("#cancelled");
      }
    });
    Runtime.getRuntime().halt(0);
  }

  private static Thread awaitInBackground(Started started) {
    Thread waiter = new Thread(() -> exitOnFailure(() -> {
      try {
        started.await().run();
      } catch (Exception error) {
        if (!isCancelled)
          throw error;
      }
      if (!isCancelled)
        Output.say("#done");
    }));
    waiter.start();
    return waiter;
  }

  private static void exitOnFailure(Action action) {
    try {
      action.run();
    } catch (Throwable error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }
}
