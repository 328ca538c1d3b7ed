import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;

/** Describes the gate schema through pgjdbc's DatabaseMetaData. */
public class Gate {
    private static void print(String title, ResultSet rows) throws SQLException {
        System.out.println(title);
        while (rows.next()) {
            StringBuilder line = new StringBuilder();
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                // These hold an OID, and sizes.
                if (!rows.getMetaData().getColumnLabel(i).matches("(?i)specific_name|pages|cardinality")) {
                    line.append(" | ").append(rows.getString(i));
                }
            }
            System.out.println(line);
        }
    }

    private static Connection connect() throws SQLException {
        Map<String, String> env = System.getenv();
        Properties properties = new Properties();
        Map.of("PGUSER", "user", "PGPASSWORD", "password", "PGSSLMODE", "sslmode", "PGOPTIONS", "options",
               "PGSSLROOTCERT", "sslrootcert", "PGDATABASE", "PGDBNAME", "PGPORT", "PGPORT")
            .forEach((name, property) -> {
                if (env.containsKey(name)) {
                    properties.setProperty(property, env.get(name));
                }
            });
        // The driver has no Unix sockets.
        String host = env.getOrDefault("PGHOST", "/");
        properties.setProperty("PGHOST", host.startsWith("/") ? "localhost" : host);
        properties.setProperty("prepareThreshold", "1");
        return DriverManager.getConnection("jdbc:postgresql://", properties);
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = connect()) {
            DatabaseMetaData about = connection.getMetaData();
            print("tables", about.getTables(null, "gate", "%", null));
            print("columns", about.getColumns(null, "gate", "%", "%"));
            print("types", about.getUDTs(null, "gate", "%", null));
            print("functions", about.getFunctions(null, "gate", "%"));
            for (String table : new String[] {"member", "book", "loan"}) {
                print("key of " + table, about.getPrimaryKeys(null, "gate", table));
                print("references of " + table, about.getImportedKeys(null, "gate", table));
                print("indexes of " + table, about.getIndexInfo(null, "gate", table, false, true));
                ResultSet rows = connection.prepareStatement("SELECT * FROM gate." + table + " ORDER BY 1").executeQuery();
                ResultSetMetaData columns = rows.getMetaData();
                for (int i = 1; i <= columns.getColumnCount(); i++) {
                    System.out.println("column " + columns.getColumnName(i) + " " + columns.getColumnTypeName(i) + " "
                                       + columns.getPrecision(i) + " " + columns.isNullable(i));
                }
            }
        }
    }
}
