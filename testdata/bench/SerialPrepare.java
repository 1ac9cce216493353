import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Runs blocks one operation at a time, with the calls that Oozie's prepare makes:
 * no guard and no trash. Each input line is "delete URI" or "mkdir URI"; an empty
 * line runs the block so far and prints the nanoseconds that it took.
 */
public class SerialPrepare {
    public static void main(String[] args) throws Exception {
        Configuration conf = new Configuration();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        List<String[]> block = new ArrayList<>();
        for (String line; (line = in.readLine()) != null; ) {
            if (!line.isEmpty()) {
                block.add(line.split(" ", 2));
                continue;
            }
            long start = System.nanoTime();
            for (String[] op : block) {
                apply(op[0], new Path(op[1]), conf);
            }
            System.out.println(System.nanoTime() - start);
            block.clear();
        }
    }

    private static void apply(String kind, Path path, Configuration conf) throws Exception {
        FileSystem fs = path.getFileSystem(conf);
        if (kind.equals("mkdir")) {
            if (!fs.exists(path)) {
                fs.mkdirs(path);
            }
            return;
        }
        FileStatus[] matches = fs.globStatus(path);
        if (matches != null) {
            for (FileStatus match : matches) {
                fs.delete(match.getPath(), true);
            }
        }
    }
}
