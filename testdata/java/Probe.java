import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A java action for the tests: it fails in the way that it is told to, or reports what it sees. */
public final class Probe {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("throw")) {
            throw new IllegalStateException("thrown on purpose");
        }
        if (args[0].equals("exit")) {
            System.exit(Integer.parseInt(args[1]));
        }
        Configuration conf = new Configuration(false);
        conf.addResource(new Path("file://" + System.getProperty("oozie.action.conf.xml")));
        FileSystem.get(conf).create(new Path(args[1]), false).close();

        Properties seen = new Properties();
        seen.setProperty("action", System.getProperty("oozie.action.id"));
        seen.setProperty("option", System.getProperty("my.option"));
        seen.setProperty("conf", conf.get("my.key"));
        seen.setProperty("accent", "caf\u00e9");
        seen.setProperty("resource", String.valueOf(Probe.class.getResource("/extra.txt") != null));
        try (OutputStream out = new FileOutputStream(System.getProperty("oozie.action.output.properties"))) {
            seen.store(out, null);
        }
    }
}
